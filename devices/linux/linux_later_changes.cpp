#include "core/escape.h"
#include "core/text.h"
#include "devices/linux/linux_configuration.h"
#include "devices/linux/linux_routes.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

// `name` is a port of the cable sheet. For a bond, or a port that has left the sheet, it is the interface's name.
LinkPort interface_of(const Snapshot& snapshot, const std::string& name) {
  const auto port = snapshot.inventory().find_port(snapshot.id, name);
  const Interface* own = port ? find_interface(snapshot.inventory(), *port, snapshot.facts()) : nullptr;
  const std::string& interface = own != nullptr ? own->name : name;
  const PortTable* table = port_table_of(snapshot.facts());
  const LinkPort* listed = table != nullptr ? table->find(interface) : nullptr;
  return listed != nullptr ? *listed : interface_named(snapshot, interface);
}

// The setting's port, if undoing the setting also deletes routes.
std::optional<std::string> routed_port_in(const Setting& setting) {
  for (const char* key : {"routes", "address", "state", "legs"}) {
    if (auto port = port_in(setting, key); port && port != "loopback") return port;
  }
  return std::nullopt;
}

std::string present_routes_step(const std::string& interface) { return "present routes " + interface; }

std::string table_in(std::string_view route) {
  return std::string(text_between(fmt::format("{} ", route), " table ", " "));
}

bool made_route(const Setting& setting, const std::string& route, const std::string& interface) {
  return contains(setting.command,
                  fmt::format(" route replace {} dev {} table {} ", route.substr(0, route.find(" table ")),
                              shell_quote(interface), shell_quote(table_in(route))));
}

std::vector<std::string> others_routes(const RollbackState& state, const std::string& interface) {
  auto routes = static_routes_in(state.snapshot.answer(present_routes_step(interface)));
  std::erase_if(routes, [&](const std::string& route) {
    return std::ranges::any_of(state.undone, [&](const Setting* each) { return made_route(*each, route, interface); });
  });
  return routes;
}

// Linux deletes routes when their port goes down. That is not a later change, and their rule must still be removed.
PresentValue present_routes(const RollbackState& state, const std::string& interface, const Setting& made) {
  const auto routes = static_routes_in(state.snapshot.answer(present_routes_step(interface)));
  const bool has_any =
      std::ranges::any_of(routes, [&](const auto& route) { return made_route(made, route, interface); });
  PresentValue present{has_any ? made.to : std::nullopt};
  for (const auto& route : others_routes(state, interface)) {
    if (contains(made.command, fmt::format(" table {} ", shell_quote(table_in(route)))))
      present.dependents.push_back("the route " + route);
  }
  return present;
}

void add_others_addresses(const RollbackState& state, const std::string& interface,
                          std::vector<std::string>& dependents) {
  for (const InterfaceAddress& address : all_addresses(interface_named(state.snapshot, interface))) {
    if (std::ranges::none_of(state.undone, [&](const Setting* each) {
          return port_in(*each, "address") && each->to == to_string(address);
        }))
      dependents.push_back(fmt::format("the address {} of {}", to_string(address), interface));
  }
}

// Deleting an interface also deletes its addresses and VLANs.
void add_users_of(const RollbackState& state, const std::function<bool(const std::string&)>& is_deleted,
                  std::vector<std::string>& dependents) {
  const auto links = json_of(state.snapshot.answers, "links");
  if (!links) return;
  for (const FactTree& link : links->children) {
    const std::string& name = link["ifname"].text;
    if (is_deleted(name)) add_others_addresses(state, name, dependents);
    if (is_deleted(link["link"].text)) dependents.push_back("the interface " + name);
  }
}

std::optional<std::string> alias_of(const Snapshot& snapshot, const std::string& interface) {
  const auto links = json_of(snapshot.answers, "links");
  if (!links) return std::nullopt;
  for (const FactTree& link : links->children) {
    if (link["ifname"].text == interface && !link["ifalias"].text.empty()) return link["ifalias"].text;
  }
  return std::nullopt;
}

std::optional<PresentValue> present_on_routed_port(const RollbackState& state, const LinkPort& port,
                                                   const Setting& made) {
  if (!port.mtu) return PresentValue{};  // the interface no longer exists
  if (!output_of(state.snapshot.answers, present_routes_step(port.name))) return std::nullopt;
  if (port_in(made, "routes")) return present_routes(state, port.name, made);
  auto present = state.as_planned(made);
  if (const auto address = parse_interface_address(made.to.value_or("")); address && port_in(made, "address"))
    present = PresentValue::of(made, addresses_text(addresses_like(port, address->ip)));
  if (port_in(made, "state")) present = PresentValue::of(made, port.state == LinkState::disabled ? "down" : "up");
  const bool is_bond = port_in(made, "legs").has_value();
  if (!present || (is_bond && made.from)) return present;
  for (const auto& route : others_routes(state, port.name)) present->dependents.push_back("the route " + route);
  const auto is_the_bond = [&](const std::string& name) { return name == port.name; };
  if (is_bond) add_users_of(state, is_the_bond, present->dependents);
  return present;
}

// For a setting whose command is `echo VALUE >FILE`.
std::optional<PresentValue> present_in_file(const Snapshot& snapshot, const Setting& made) {
  const auto words = shell_words_of(made.command);
  if (words.size() != 3 || words[0] != "echo" || !words[2].starts_with('>')) return std::nullopt;
  const auto value = snapshot.file(words[2].substr(1));
  if (!value) return PresentValue{};  // its interface is gone
  if (!port_in(made, "traffic_class")) return PresentValue::of(made, value);
  const std::string number(text_after(*value, "Global tclass="));
  return PresentValue::of(made, number.empty() ? std::nullopt : std::optional(number));
}

}  // namespace

std::string linux_change_steps(const Snapshot& snapshot) {
  std::set<std::string> interfaces;
  for (const Setting& made : snapshot.applied) {
    if (const auto port = routed_port_in(made)) interfaces.insert(interface_of(snapshot, *port).name);
  }
  // A kernel may have no IPv6.
  std::string steps = R"(routes_of() {
  ip -4 -o route show table all dev "$1" && { ip -6 -o route show table all dev "$1" 2>/dev/null || true; }
}
)";
  if (interfaces.empty()) return "";
  for (const auto& name : interfaces)
    steps += fmt::format("step {} routes_of {}\n", shell_quote(present_routes_step(name)), shell_quote(name));
  return steps;
}

std::optional<PresentValue> present_on_linux(const RollbackState& state, const Setting& made) {
  const Snapshot& snapshot = state.snapshot;
  if (made.name == "loopback.address") {
    // The undo removes only this address, so other addresses on `lo` do not matter.
    const auto addresses = interface_of(snapshot, "lo").addresses;
    const bool has_it =
        std::ranges::any_of(addresses, [&](const InterfaceAddress& each) { return to_string(each) == made.to; });
    return PresentValue{has_it ? made.to : std::nullopt};
  }
  if (const auto port = routed_port_in(made)) return present_on_routed_port(state, interface_of(snapshot, *port), made);
  if (const auto port = port_in(made, "mtu")) {
    const auto mtu = interface_of(snapshot, *port).mtu;
    return mtu ? PresentValue::of(made, fmt::to_string(*mtu)) : PresentValue{};
  }
  if (const auto port = port_in(made, "description"))
    return PresentValue::of(made, alias_of(snapshot, interface_of(snapshot, *port).name));
  const auto cage = port_in(made, "breakout");
  if (!cage) return present_in_file(snapshot, made);
  auto present = state.as_planned(made);
  const auto is_in_cage = [whole = *cage](const std::string& name) {
    return name == whole || name.starts_with(whole + "s");
  };
  if (present) add_users_of(state, is_in_cage, present->dependents);
  return present;
}

}  // namespace starctl::configure
