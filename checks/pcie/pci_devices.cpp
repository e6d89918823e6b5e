#include "checks/pcie/pci_devices.h"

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

bool skip_if_grace(const Host& host) {
  const auto is_its_port = [](const PciDevice& each) {
    return each.kind == PciKind::bridge && each.vendor == PciVendor::nvidia && each.parent.empty();
  };
  const bool is_grace = std::ranges::any_of(host.facts.pci.or_empty().devices, is_its_port);
  return host.skip_if(is_grace, "a Grace processor, which has its own required settings");
}

const PciSettings* settings_of(const Host& host, const PciDevice& device) {
  for (const PciSettings& settings : host.facts.pci_settings.or_empty()) {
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
      if (settings == nullptr) host.on(device->address).error({"lspci shows no settings for this device"});
    }
  });
}

}  // namespace starctl::checks
