#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_iommu(const Host& host) {
  const auto& allowed = host.profile.pcie.iommu;
  if (host.cluster.context.pasted || !host.pins(allowed) || skips_grace(host)) return;
  Patterns names;
  for (const IommuMode mode : allowed) names.emplace_back(name_of(mode));
  for (const PciDevice* device : bare_metal_devices(host)) {
    if (device->iommu) {
      host.on(device->address)
          .tune(matches_any(name_of(*device->iommu), names), either_of(names), std::string(name_of(*device->iommu)));
    } else {
      host.on(device->address).error({"the kernel does not tell the IOMMU's mode"});
    }
  }
}

}  // namespace

Check pcie_iommu() {
  return {
      {.id = "pcie.iommu",
       .weight = Weight::tuning,
       .summary = "the IOMMU is off or passes the GPUs and RDMA adapters through",
       .reads = "iommu_group/type under /sys/bus/pci/devices.",
       .why = "Translation sends peer-to-peer traffic through the processor, and is a known cause of hangs in NCCL.",
       .remedy = "Boot with iommu=pt, or turn the IOMMU off.",
       .profile_key = "pcie.iommu"},
      each_host(judge_pcie_iommu)};
}

}  // namespace starctl::checks
