#include "checks/load/transfer_findings.h"

namespace starctl::checks {

Check rdma_loopback() {
  return {{.id = "rdma.loopback",
           .summary = "the NIC moves data to and from its own host at full speed",
           .reads = "RDMA transfers from each port to itself. They cross the NIC's PCIe link twice, and no cable.",
           .why = "A narrow PCIe link, or ACS that sends GPU traffic through the CPU, can halve a NIC's bandwidth.",
           .remedy = "See pcie.link, pcie.acs and numa.gpu_nic for this host. Then reseat or replace the NIC."},
          judge_speeds([](const TransferClass& group) { return group.is_loopback; })};
}

}  // namespace starctl::checks
