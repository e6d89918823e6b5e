#include "checks/load/transfer_findings.h"

namespace starctl::checks {

Check rdma_bandwidth() {
  return {{.id = "rdma.bandwidth",
           .summary = "RDMA bandwidth over the cable meets the required rate and matches similar cables",
           .reads = "RDMA transfers between hosts. Slow transfers are retried against known good ports.",
           .why = "A collective runs at the speed of its slowest link.",
           .remedy = "Check the cable's speed and errors with `starctl probe links`, and its ports for a rate limit."},
          judge_speeds([](const TransferClass& group) {
            return !group.is_loopback && group.spec.measure == Measure::bandwidth;
          })};
}

}  // namespace starctl::checks
