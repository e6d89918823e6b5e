#include "checks/pcie/pci_devices.h"

#include <algorithm>

namespace starctl::checks {

std::vector<const PciDevice*> bare_metal_devices(const Host& host) {
  std::vector<const PciDevice*> devices;
  if (!host.has(host.facts.pci)) return devices;
  for (const PciDevice& device : host.facts.pci->devices) {
    if (device.carries_gpu_traffic() && !device.is_virtual_function && !host.facts.is_virtual_machine)
      devices.push_back(&device);
  }
  if (devices.empty())
    host.on().skip(host.facts.is_virtual_machine ? "a virtual machine" : "no GPU or RDMA adapter on PCI");
  return devices;
}

bool skips_grace(const Host& host) {
  const auto is_its_port = [](const PciDevice& each) {
    return each.kind == PciKind::bridge && each.vendor == PciVendor::nvidia && each.parent.empty();
  };
  const bool is_grace =
      host.facts.pci && std::any_of(host.facts.pci->devices.begin(), host.facts.pci->devices.end(), is_its_port);
  if (is_grace) host.on().skip("a Grace processor, whose manual sets this");
  return is_grace;
}

const PciSettings* settings_of(const Host& host, const PciDevice& device) {
  if (!host.facts.pci_settings) return nullptr;
  for (const PciSettings& settings : *host.facts.pci_settings) {
    if (settings.address == device.address) return &settings;
  }
  return nullptr;
}

Judgement<Cluster> each_configured_device(void (*judge)(const Host&, const PciDevice&, const PciSettings&)) {
  return each_host([judge](const Host& host) {
    const auto devices = bare_metal_devices(host);
    if (devices.empty() || !host.has(host.facts.pci_settings)) return;
    for (const PciDevice* device : devices) {
      const PciSettings* settings = settings_of(host, *device);
      if (settings != nullptr) judge(host, *device, *settings);
      if (settings == nullptr) host.on(device->address).error({"lspci shows no settings of this device"});
    }
  });
}

}  // namespace starctl::checks
