#include "formats/sysfs.h"

#include <algorithm>

#include "core/text.h"
#include "formats/captured_items.h"

namespace starctl {
namespace {

std::uint32_t hex_number(std::string_view text) {
  std::uint32_t value = 0;
  if (text.starts_with("0x")) std::from_chars(text.data() + 2, text.data() + text.size(), value, 16);
  return value;
}

double leading_number(std::string_view text) {
  return parse_number<double>(text.substr(0, text.find(' '))).value_or(0);
}

// The PCI addresses along a path under /sys/devices, from the root down.
std::vector<std::string_view> pci_chain(std::string_view path) {
  auto parts = split(path, '/');
  std::erase_if(parts, [](auto part) { return part.starts_with("pci") || !matches_wildcard(part, "*????:??:??.?"); });
  return parts;
}

std::string pci_address_in(std::string_view path) {
  const auto chain = pci_chain(path);
  return chain.empty() ? "" : std::string(chain.back());
}

std::optional<LinkState> ethernet_state(const Attributes& files) {
  if (!files.has("operstate")) return std::nullopt;
  if (files.has("flags") && (hex_number(files["flags"]) & 1U) == 0) return LinkState::disabled;
  // Some drivers never set an operational state, and report only the carrier.
  if (files["operstate"] == "up" || (files["operstate"] == "unknown" && files["carrier"] == "1")) return LinkState::up;
  return files["operstate"] == "dormant" ? LinkState::initialising : LinkState::no_link;
}

std::optional<LinkState> infiniband_state(const Attributes& files) {
  if (!files.has("ports/1/state")) return std::nullopt;
  if (files["ports/1/state"].ends_with("ACTIVE")) return LinkState::up;
  if (contains(files["ports/1/phys_state"], "Disabled")) return LinkState::disabled;
  return contains(files["ports/1/phys_state"], "LinkUp") ? LinkState::initialising : LinkState::no_link;
}

void add_addresses(std::string_view listing, std::vector<Interface>& interfaces) {
  for (const auto line : split_lines(listing)) {
    const auto words = split_words(line);
    const auto address = words.size() == 2 ? parse_interface_address(words[1]) : std::nullopt;
    for (Interface& interface : interfaces) {
      // An address may carry a label, as in eth0:1.
      if (address && interface.name == words[0].substr(0, words[0].find(':'))) interface.addresses.push_back(*address);
    }
  }
}

PciKind kind_of(const Attributes& files) {
  constexpr std::uint32_t kNvidia = 0x10DE;
  constexpr std::uint32_t kAmd = 0x1002;
  const std::uint32_t code = hex_number(files["class"]);
  const std::uint32_t vendor = hex_number(files["vendor"]);
  // The display class also holds the BMC's video chip; AMD's Instinct parts are "processing accelerators".
  if ((code >> 16U == 0x03 || code >> 16U == 0x12) && (vendor == kNvidia || vendor == kAmd)) return PciKind::gpu;
  if (code >> 16U == 0x02 || code >> 8U == 0x0C06) return PciKind::nic;
  return code >> 8U == 0x0108 ? PciKind::nvme : PciKind::other;
}

PcieLink link_of(std::string_view speed, std::string_view width) {
  const int lanes = parse_number<int>(width).value_or(0);
  return {leading_number(speed), lanes > 32 ? 0 : lanes};  // 63 and 255 are all-ones reads
}

}  // namespace

std::optional<Speed> parse_sysfs_speed(std::string_view text) {
  const auto megabits = parse_number<std::uint32_t>(trim(text)).value_or(0);
  if (megabits == 0 || megabits == 0xFFFF || megabits == 0xFFFFFFFF) return std::nullopt;
  return Speed{megabits};
}

Result<std::vector<Interface>> read_interfaces(const std::vector<Captured>& items) {
  const auto net = whole_item(items, "net");
  const auto links = whole_item(items, "net.links");
  const auto addresses = whole_item(items, "net.addresses");
  const auto infiniband = whole_item(items, "infiniband");
  for (const auto* item : {&net, &links, &addresses, &infiniband}) {
    if (!*item) return item->error();
  }
  std::vector<Interface> interfaces;
  for (const auto& [name, files] : entries_under("/sys/class/net/", {*net, *links})) {
    interfaces.push_back({std::string(name),
                          ethernet_state(files),
                          parse_sysfs_speed(files["speed"]),
                          parse_number<std::uint32_t>(files["mtu"]),
                          {},
                          pci_address_in(files["device"])});
  }
  if (interfaces.empty()) return Error{"/sys/class/net is empty or not mounted"};
  add_addresses((*addresses)->out, interfaces);
  for (const auto& [name, files] : entries_under("/sys/class/infiniband/", {*infiniband, *links})) {
    const auto megabits =
        static_cast<std::uint64_t>(std::clamp(leading_number(files["ports/1/rate"]), 0.0, 1e6) * 1000);
    interfaces.push_back({.name = std::string(name),
                          .state = infiniband_state(files),
                          .speed = megabits > 0 ? std::optional(Speed{megabits}) : std::nullopt,
                          .pci_address = pci_address_in(files["device"]),
                          .is_rdma_device = true});
  }
  return interfaces;
}

Result<std::vector<PciDevice>> read_pci_devices(const std::vector<Captured>& items) {
  const auto pci = whole_item(items, "pci");
  if (!pci) return pci.error();
  const auto links = whole_item(items, "pci.links");
  if (!links) return links.error();
  // An empty bus and an unmounted /sys look alike; every machine has a loopback interface.
  if (const auto net = whole_item(items, "net"); net && (*net)->files.empty()) return Error{"/sys is not mounted"};

  std::vector<PciDevice> devices;
  for (const auto& [address, files] : entries_under("/sys/bus/pci/devices/", {*pci, *links})) {
    if (!files.has("class")) return Error{concat("the class of PCI device ", address, " is unreadable")};
    const auto chain = pci_chain(files[""]);
    devices.push_back({std::string(address), kind_of(files),
                       chain.size() > 1 ? std::string(chain[chain.size() - 2]) : "",
                       link_of(files["current_link_speed"], files["current_link_width"]),
                       link_of(files["max_link_speed"], files["max_link_width"]), files.has("physfn")});
  }
  return devices;
}

std::map<std::string, std::string> read_pci_slots(const std::vector<Captured>& items) {
  std::map<std::string, std::string> slots;
  if (const auto pci = whole_item(items, "pci")) {
    for (const auto& [name, files] : entries_under("/sys/bus/pci/slots/", {*pci}))
      slots[lowercase(name)] = files["address"];
  }
  return slots;
}

}  // namespace starctl
