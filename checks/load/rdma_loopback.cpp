#include "checks/load/transfer_findings.h"

namespace starctl::checks {
namespace {

void judge_rdma_loopback(const RdmaView& cluster, Findings& findings) {
  judge_speeds(cluster, findings, [](const TransferClass& group) { return group.is_loopback; });
}

}  // namespace

Check rdma_loopback() {
  return {{.id = "rdma.loopback",
           .summary = "the NIC moves data to and from its own host at full speed",
           .reads = "Transfers from each port to itself, which cross its PCIe twice and no cable.",
           .why = "A narrow PCIe link, or ACS that sends GPU traffic through the processor, halves a NIC whose link "
                  "looks perfect.",
           .remedy = "See pcie.link, pcie.acs and numa.gpu_nic for this host; then reseat or replace the NIC."},
          judge_rdma_loopback};
}

}  // namespace starctl::checks
