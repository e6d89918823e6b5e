#include "checks/load/transfer_findings.h"

namespace starctl::checks {

Check rdma_latency() {
  return {{.id = "rdma.latency",
           .summary = "the port's RDMA latency matches similar ports and is within the profile's limit",
           .reads = "Latency between hosts. The median is compared with the fleet's, and p99 with the profile.",
           .why = "Small collectives and mixture-of-experts all-to-all are limited by latency, not by bandwidth.",
           .remedy = "Check the host's CPU governor, the NIC's NUMA node and the cable's corrected errors."},
          judge_speeds(
              [](const TransferClass& group) { return !group.is_loopback && group.spec.measure == Measure::latency; })};
}

}  // namespace starctl::checks
