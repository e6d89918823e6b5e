#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_iommu(const Host& host) {
  const auto& allowed = host.profile.pcie.iommu;
  if (host.is_pasted() || !host.has_limit(allowed) || skip_if_grace(host)) return;
  Patterns names;
  for (const IommuMode mode : allowed) names.emplace_back(name_of(mode));
  for (const PciDevice* device : bare_metal_devices(host)) {
    const std::string mode(device->iommu ? name_of(*device->iommu) : "");
    if (!device->iommu) host.on(device->address).error({"the kernel does not report the IOMMU mode"});
    if (device->iommu) host.on(device->address).tune(matches_any(mode, names), either_of(names), mode);
  }
}

}  // namespace

Check pcie_iommu() {
  return {{.id = "pcie.iommu",
           .weight = Weight::tuning,
           .summary = "the IOMMU is off or in passthrough mode for every GPU and RDMA adapter",
           .reads = "iommu_group/type under /sys/bus/pci/devices.",
           .why = "Address translation sends peer-to-peer traffic through the CPU, and is known to hang NCCL.",
           .remedy = "Boot with iommu=pt, or turn the IOMMU off.",
           .profile_key = "pcie.iommu"},
          each_host(judge_pcie_iommu)};
}

}  // namespace starctl::checks
