#include <set>

#include "checks/pcie/pci_devices.h"

namespace starctl::checks {
namespace {

void judge_pcie_devices(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.pci)) return;
  const PciBus& bus = *host.facts.pci;
  std::set<std::string> cards;
  bool all_answer = true;
  for (const PciDevice& device : bus.devices) {
    if (!device.answers)
      host.on(device.address)
          .fail("a device that answers", fmt::format("the {} has left the bus", name_of(device.kind)));
    all_answer = all_answer && device.answers;
    if (device.is_rdma_adapter && !device.is_virtual_function)
      cards.insert(device.address.substr(0, device.address.find('.')));
  }
  const Count drives = host.profile.pcie.nvme_drives;
  if (host.cluster.context.pasted && all_answer) host.on().pass("every device answers");
  baseline.add(host, {fmt::to_string(counted(bus.count(PciKind::nvme), "NVMe drive")),
                      pinned_count(drives, "NVMe drive"), "", "drives"});
  baseline.add(host, {counted(cards.size(), "RDMA adapter"), {}, "", "adapters"});
}

}  // namespace

Check pcie_devices() {
  return {{.id = "pcie.devices",
           .summary =
               "every PCI device answers, and the host has as many drives and adapters as its profile or its siblings",
           .reads = "/sys/bus/pci/devices.",
           .why = "A device that failed to train is simply absent, and one that fell off the bus reads as all ones.",
           .remedy = "Power-cycle the host; if the device stays away, reseat or replace it."},
          compared(judge_pcie_devices)};
}

}  // namespace starctl::checks
