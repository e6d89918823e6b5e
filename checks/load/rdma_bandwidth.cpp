#include "checks/load/transfer_findings.h"

namespace starctl::checks {
namespace {

void judge_rdma_bandwidth(const RdmaView& cluster, Findings& findings) {
  judge_speeds(cluster, findings, [](const TransferClass& group) {
    return !group.is_loopback && group.spec.measure == Measure::bandwidth;
  });
}

}  // namespace

Check rdma_bandwidth() {
  return {{.id = "rdma.bandwidth",
           .summary = "the cable carries RDMA at its rate, and as fast as its siblings",
           .reads = "Transfers between hosts, and retries of the slow ones against ports that are known to be good.",
           .why = "A collective runs at the speed of its slowest link.",
           .remedy =
               "Read the cable's speed and errors with `starctl probe links`, and look for a rate limit on its ports."},
          judge_rdma_bandwidth};
}

}  // namespace starctl::checks
