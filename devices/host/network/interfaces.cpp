#include "devices/host/network/interfaces.h"

#include "core/text.h"
#include "devices/host/network/rdma_tools.h"
#include "devices/host/pci/pci_capture.h"
#include "devices/host/pci/pci_kinds.h"
#include "devices/parsing/captured_items.h"

namespace starctl {
namespace {

std::optional<LinkState> ethernet_state(const Attributes& files) {
  if (!files.has("operstate")) return std::nullopt;
  if (files.has("flags") && (hex_number(files["flags"]) & 1U) == 0) return LinkState::disabled;  // bit 0 is IFF_UP
  // Some drivers never set an operational state, and report only the carrier.
  if (files["operstate"] == "up" || (files["operstate"] == "unknown" && files["carrier"] == "1")) return LinkState::up;
  return files["operstate"] == "dormant" ? LinkState::initialising : LinkState::no_link;
}

void add_addresses(std::string_view listing, std::vector<Interface>& interfaces) {
  for (const auto line : split_lines(listing)) {
    const auto words = split_words(line);
    if (words.size() != 2) continue;
    for (Interface& interface : interfaces) {
      // An address may carry a label, as in eth0:1.
      if (interface.name != words[0].substr(0, words[0].find(':'))) continue;
      add_address(words[1], interface);
    }
  }
}

// In sysfs, a VLAN has a symlink lower_PARENT. A virtual function has a symlink physfn to its physical function.
std::string parent_in(const Attributes& files, const std::map<std::string_view, Attributes>& all) {
  constexpr std::string_view kLower = "lower_";
  for (const auto& [file, target] : files) {
    if (file.starts_with(kLower)) return std::string(file.substr(kLower.size()));
  }
  for (const auto& [name, other] : all) {
    if (files.has("device/physfn") && other["device"] == files["device/physfn"]) return std::string(name);
  }
  return "";
}

}  // namespace

std::optional<Speed> parse_sysfs_speed(std::string_view text) {
  const auto megabits = parse_number<std::uint32_t>(trim(text)).value_or(0);
  if (megabits == 0 || megabits == 0xFFFF || megabits == 0xFFFFFFFF) return std::nullopt;
  return Speed{megabits};
}

void add_interface_items(std::vector<CaptureItem>& items) {
  items.push_back(
      {"net", Source::files, under("/sys/class/net/*/", {"operstate", "carrier", "flags", "speed", "mtu", "duplex"})});
  items.push_back({"net.links", Source::links,
                   under("/sys/class/", {"net/*/device", "net/*/master", "net/*/lower_*", "net/*/device/physfn",
                                         "infiniband/*/device", "infiniband/*/device/physfn"})});
  items.push_back({"net.addresses", Source::addresses});
}

Result<std::vector<Interface>> read_interfaces(const std::vector<Captured>& items) {
  const auto net = complete_item(items, "net");
  const auto links = complete_item(items, "net.links");
  const auto addresses = complete_item(items, "net.addresses");
  const auto infiniband = complete_item(items, "infiniband");
  for (const auto* item : {&net, &links, &addresses, &infiniband}) {
    if (!*item) return item->error();
  }
  std::vector<Interface> interfaces;
  const auto entries = entries_under("/sys/class/net/", {*net, *links});
  interfaces.reserve(entries.size());
  for (const auto& [name, files] : entries) {
    interfaces.push_back({.name = std::string(name),
                          .state = ethernet_state(files),
                          .speed = parse_sysfs_speed(files["speed"]),
                          .mtu = parse_number<std::uint32_t>(files["mtu"]),
                          .pci_address = pci_address_in(files["device"]),
                          .master = std::string(split(files["master"], '/').back()),
                          .half_duplex = files["duplex"] == "half",
                          .parent = parent_in(files, entries)});
  }
  if (interfaces.empty()) return Error{"/sys/class/net is empty or not mounted"};
  add_addresses((*addresses)->out, interfaces);
  for (const auto& [name, files] : entries_under("/sys/class/infiniband/", {*infiniband, *links})) {
    interfaces.push_back({.name = std::string(name),
                          .state = rdma_state_of(files["ports/1/state"], files["ports/1/phys_state"]),
                          .speed = rdma_rate_of(files["ports/1/rate"]),
                          .pci_address = pci_address_in(files["device"]),
                          .is_rdma_device = true});
  }
  return interfaces;
}

}  // namespace starctl
