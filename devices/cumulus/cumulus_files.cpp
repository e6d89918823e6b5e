#include "devices/cumulus/cumulus_configuration.h"
#include "devices/cumulus/nvue.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

// An apply writes /etc/network/interfaces, frr.conf and ports.conf anew, from NVUE's own model. These functions find
// out whether that would lose anything.
namespace starctl::configure {
namespace {

bool is_known_address(const NvueSwitch& own, const std::string& interface, const InterfaceAddress& address) {
  const std::string text = to_string(address.ip);
  if (text == "::1" || text.starts_with("127.") || address.ip.is_link_local()) return true;
  return std::ranges::any_of(own.tree.keys_at(own.addresses_of(interface, family_of(address.ip))),
                             [&](const auto& key) { return parse_interface_address(key) == address; });
}

// Something that the interface has on the switch, and lacks in NVUE's model.
std::string unknown_to_nvue(const NvueSwitch& own, const LinkPort& port) {
  const std::string cage = nvue_cage_of(port.name);
  const bool is_port = port.name.starts_with("swp") && !contains(port.name, ".");
  if (is_port && cage != port.name && !own.tree.has({"interface", cage, "link", "breakout"}))
    return "the breakout of " + cage;
  if (is_port || port.name == "lo") {
    for (const InterfaceAddress& address : all_addresses(port)) {
      if (!is_known_address(own, port.name, address))
        return fmt::format("the address {} of {}", to_string(address), port.name);
    }
    return "";
  }
  const bool is_unknown_bridge = port.name.starts_with("br") && own.tree.at({"bridge"}).is_null();
  const bool is_unknown_link = (starts_with_any(port.name, {"swp", "bond", "peerlink"}) ||
                                (port.name.starts_with("vlan") && !all_addresses(port).empty())) &&
                               own.tree.at({"interface", port.name}).is_null();
  return is_unknown_bridge || is_unknown_link ? port.name : "";
}

bool is_known_gateway(const NvueSwitch& own, const std::string& interface, std::string_view gateway) {
  NvuePath path = own.addresses_of(interface, contains(gateway, ":") ? Family::ipv6 : Family::ipv4);
  path.back() = "gateway";
  return std::ranges::count(own.tree.keys_at(path), gateway) > 0;
}

bool is_factory_interfaces_file(const NvueSwitch& own, std::string_view text) {
  std::string interface;
  for (const auto line : split_lines(text)) {
    const auto words = split_words(line);
    if (words.size() < 2 || words[0].starts_with('#')) continue;
    if (words[0] == "iface") interface = words[1];
    if (words[0] == "iface" && !equals_any(interface, {"lo", "mgmt", "eth0"})) return false;
    const auto address = words[0] == "address" ? parse_interface_address(words[1]) : std::nullopt;
    if (words[0] == "address" && !(address && is_known_address(own, interface, *address))) return false;
    if (words[0] == "gateway" && !is_known_gateway(own, interface, words[1])) return false;
    if (equals_any(words[0], {"pre-up", "up", "post-up"})) return false;
  }
  return !interface.empty();
}

}  // namespace

std::string file_management_obstacle(const NvueSwitch& own) {
  for (const char* file : {kInterfacesFile, kFrrFile}) {
    if (!own.tree.at({"system", "config", "apply", "ignore", file}).is_null())
      return fmt::format("NVUE is told to ignore {}", file);
  }
  const PortTable& table = *port_table_of(own.snapshot.facts());
  std::string unknown = table.bgp.or_empty().empty() || own.is_on({"router", "bgp"}) ? "" : "BGP";
  for (const LinkPort& port : table.ports) {
    if (unknown.empty()) unknown = unknown_to_nvue(own, port);
  }
  return unknown.empty() ? "" : fmt::format("{} is configured outside NVUE, and an apply would remove it", unknown);
}

std::string network_file_steps() {
  return fmt::format("step {0} cat {0}\nstep {1} try_root cat {1}\n", kInterfacesFile, kFrrFile);
}

bool has_factory_files(const NvueSwitch& own) {
  const auto is_routing = [](std::string_view line) {
    return starts_with_any(trim(line), {"router ", "ip ", "ipv6 ", "route-map ", "interface ", "bgp "});
  };
  const auto routing = output_of(own.snapshot.answers, kFrrFile);
  return routing && std::ranges::none_of(split_lines(*routing), is_routing) &&
         is_factory_interfaces_file(own, own.snapshot.answer(kInterfacesFile));
}

}  // namespace starctl::configure
