#include "evidence/pci_facts.h"

#include <algorithm>

namespace starctl {

const PciDevice* PciBus::find(std::string_view address) const {
  const auto found = std::ranges::find(devices, address, &PciDevice::address);
  return found == devices.end() ? nullptr : &*found;
}

std::size_t PciBus::count(PciKind kind) const {
  return std::ranges::count_if(devices, [&](const PciDevice& each) {
    return each.kind == kind && (kind != PciKind::nic || !each.is_virtual_function);
  });
}

bool PciBus::has_gpu_of(PciVendor vendor) const {
  return std::ranges::any_of(devices,
                             [&](const auto& each) { return each.kind == PciKind::gpu && each.vendor == vendor; });
}

std::vector<const PciDevice*> PciBus::path_above(const PciDevice& device) const {
  constexpr std::size_t kDeepest = 32;  // a damaged listing may contain a cycle
  std::vector<const PciDevice*> path;
  for (const PciDevice* above = find(device.parent); above != nullptr && path.size() < kDeepest;
       above = find(above->parent))
    path.push_back(above);
  return path;
}

}  // namespace starctl
