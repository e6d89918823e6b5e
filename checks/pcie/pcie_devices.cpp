#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_devices(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.pci)) return;
  const PciBus& bus = *host.facts.pci;
  std::set<std::string> cards;
  for (const PciDevice& device : bus.devices) {
    if (!device.answers)
      host.on(device.address)
          .fail("a device that responds", fmt::format("the {} has left the bus", name_of(device.kind)));
    if (device.is_rdma_adapter && !device.is_virtual_function)
      cards.insert(device.address.substr(0, device.address.find('.')));
  }
  const Count drives = host.profile.pcie.nvme_drives;
  if (host.is_pasted() && std::ranges::all_of(bus.devices, &PciDevice::answers))
    host.on().pass("every device responds");
  baseline.add(host,
               {counted(bus.count(PciKind::nvme), "NVMe drive"), pinned_count(drives, "NVMe drive"), "", "drives"});
  baseline.add(host, {counted(cards.size(), "RDMA adapter"), {}, "", "adapters"});
}

}  // namespace

Check pcie_devices() {
  return {{.id = "pcie.devices",
           .summary = "every PCI device responds, and the drive and adapter counts match the profile or most hosts",
           .reads = "/sys/bus/pci/devices.",
           .why = "A device whose link fails to train is not listed. One that falls off the bus reads as all ones.",
           .remedy = "Power-cycle the host. If the device is still missing, reseat or replace it."},
          compared(judge_pcie_devices)};
}

}  // namespace starctl::checks
