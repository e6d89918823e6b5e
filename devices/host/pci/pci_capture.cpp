#include "devices/host/pci/pci_capture.h"

#include <set>

#include "devices/host/gpu_vendor.h"
#include "devices/host/pci/lspci.h"
#include "devices/host/pci/pci_kinds.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

// The PCI addresses along a path under /sys/devices, from the root down.
std::vector<std::string_view> pci_chain(std::string_view path) {
  auto parts = split(path, '/');
  std::erase_if(parts, [](auto part) { return part.starts_with("pci") || !matches_wildcard(part, "*????:??:??.?"); });
  return parts;
}

std::optional<AerCounts> aer_in(const Attributes& files) {
  if (!files.has("aer_dev_fatal")) return std::nullopt;
  const auto total = [&](const char* file, const char* name) {
    return leading_count(text_after(files[file], name)).value_or(0);
  };
  return AerCounts{total("aer_dev_correctable", "TOTAL_ERR_COR"), total("aer_dev_nonfatal", "TOTAL_ERR_NONFATAL"),
                   total("aer_dev_fatal", "TOTAL_ERR_FATAL")};
}

std::optional<IommuMode> iommu_in(const Attributes& files) {
  if (!files.has("iommu_group")) return IommuMode::off;
  if (!files.has("iommu_group/type")) return std::nullopt;
  return files["iommu_group/type"] == "identity" ? IommuMode::passthrough : IommuMode::translated;
}

PciDevice device_in_sysfs(std::string_view address, const Attributes& files) {
  PciDevice device = pci_device_of(std::string(address), {hex_number(files["class"]) >> 8U, hex_number(files["vendor"]),
                                                          hex_number(files["device"])});
  const auto chain = pci_chain(files[""]);
  device.parent = chain.size() > 1 ? chain[chain.size() - 2] : "";
  device.current = pcie_link_of(files["current_link_speed"], files["current_link_width"]);
  device.capable = pcie_link_of(files["max_link_speed"], files["max_link_width"]);
  device.is_virtual_function = files.has("physfn");
  device.is_rdma_adapter |= files.has("infiniband");
  // A width of 63 is all ones: the device does not answer. That is normal for a virtual function, or in D3cold.
  device.answers = leading_count(files["current_link_width"]) != 63 || device.is_virtual_function ||
                   files["power_state"].starts_with("D3cold");
  if (const auto node = parse_number<int>(files["numa_node"]); node && *node >= 0) device.numa_node = node;
  device.iommu = iommu_in(files);
  device.aer = aer_in(files);
  device.virtual_functions = leading_count(files["sriov_numvfs"]);
  return device;
}

// A server's processors have hundreds of PCI devices of their own, which no check uses.
void keep_checked_devices(PciBus& bus) {
  std::set<std::string> kept;
  for (const PciDevice& device : bus.devices) {
    if (device.kind == PciKind::other || device.kind == PciKind::bridge) continue;
    kept.insert(device.address);
    for (const PciDevice* bridge : bus.path_above(device)) kept.insert(bridge->address);
  }
  std::erase_if(bus.devices, [&](const PciDevice& device) { return !kept.contains(device.address); });
  bus.devices.shrink_to_fit();
}

Result<PciBus> bus_in_sysfs(const std::vector<Captured>& items) {
  const auto pci = complete_item(items, "pci");
  const auto links = complete_item(items, "pci.links");
  if (!pci || !links) return (pci ? links : pci).error();
  // An empty bus looks the same as an unmounted /sys. A mounted /sys always lists the loopback interface.
  if (const auto net = complete_item(items, "net"); net && (*net)->files.empty()) return Error{"/sys is not mounted"};

  PciBus bus;
  for (const auto& [address, files] : entries_under("/sys/bus/pci/devices/", {*pci, *links})) {
    if (!files.has("class")) return Error{fmt::format("the class of PCI device {} is unreadable", address)};
    bus.devices.push_back(device_in_sysfs(address, files));
  }
  keep_checked_devices(bus);
  return bus;
}

}  // namespace

std::string pci_address_in(std::string_view path) {
  const auto chain = pci_chain(path);
  return chain.empty() ? "" : std::string(chain.back());
}

void add_pci_items(const CapturePlan& plan, std::vector<CaptureItem>& items) {
  auto files =
      under("/sys/bus/pci/devices/*/", {"class", "vendor", "device", "current_link_*", "max_link_*", "numa_node",
                                        "power_state", "aer_dev_*", "iommu_group/type", "sriov_numvfs"});
  if (plan.ports_only) files.clear();
  files.emplace_back("/sys/bus/pci/slots/*/address");
  items.push_back({"pci", Source::files, files});
  items.push_back(
      {"pci.links", Source::links, under("/sys/bus/pci/devices/", {"*", "*/physfn", "*/iommu_group", "*/infiniband"})});
  if (!plan.wants(OptionalCollector::pci_settings)) return;
  std::vector<std::string> drivers;
  for (const GpuVendor& vendor : gpu_vendors()) drivers.push_back(fmt::format("/sys/module/{}", vendor.kernel_module));
  drivers.emplace_back("/sys/class/infiniband/*");
  items.push_back({"lspci", Source::command, {"lspci", "-D", "-nn", "-vv"}, Privilege::root, drivers});
}

void read_pci_capture(const std::vector<Captured>& items, DeviceFacts& facts) {
  facts.pci = bus_in_sysfs(items);
  if (const auto pci = complete_item(items, "pci")) {
    for (const auto& [name, files] : entries_under("/sys/bus/pci/slots/", {*pci}))
      facts.slots[lowercase(name)] = files["address"];
  }
  const auto text = output_of(items, "lspci");
  auto listing = text ? read_lspci(*text) : std::nullopt;
  if (!text) {
    facts.pci_settings = text.error();
  } else if (!listing) {
    facts.pci_settings = Error{"lspci listed nothing, or no GPU or RDMA driver is loaded", "Load the drivers.",
                               ErrorKind::not_installed};
  } else if (listing->value.denied) {
    facts.pci_settings = Error{"lspci is not allowed to read the devices' settings", "Run as root on the host itself.",
                               ErrorKind::needs_root};
  } else {
    auto& settings = listing->value.settings;
    std::erase_if(settings,
                  [&](const PciSettings& each) { return facts.pci && facts.pci->find(each.address) == nullptr; });
    facts.pci_settings = settings;
  }
}

}  // namespace starctl
