#include "checks/load/transfer_findings.h"

namespace starctl::checks {
namespace {

void judge_rdma_latency(const RdmaView& cluster, Findings& findings) {
  judge_speeds(cluster, findings,
               [](const TransferClass& group) { return !group.is_loopback && group.spec.measure == Measure::latency; });
}

}  // namespace

Check rdma_latency() {
  return {{.id = "rdma.latency",
           .summary = "the port answers as promptly as its siblings",
           .reads = "One message at a time between hosts: the median against the fleet's, and p99 against the profile.",
           .why = "Small collectives, and experts' all-to-all, wait on latency and not on bandwidth.",
           .remedy = "Check the host's CPU governor and the NIC's NUMA node, and the cable's corrected errors."},
          judge_rdma_latency};
}

}  // namespace starctl::checks
