#include "configure/bond_settings.h"
#include "configure/later_changes.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/shell_levers.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

// By the sheet's name. A bond, and a port that has left the sheet, go by the interface's own.
LinkPort interface_of(const Subject& subject, const std::string& name) {
  const auto port = subject.inventory().find_port(subject.id, name);
  const Interface* own = port ? find_interface(subject.inventory(), *port, subject.facts()) : nullptr;
  const std::string& interface = own != nullptr ? own->name : name;
  const PortTable* table = port_table_of(subject.facts());
  const LinkPort* listed = table != nullptr ? table->find(interface) : nullptr;
  return listed != nullptr ? *listed : interface_named(subject, interface);
}

// Of a setting whose undo takes routes with it.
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
                  fmt::format("ip route replace {} dev {} table {} ", route.substr(0, route.find(" table ")),
                              shell_quote(interface), shell_quote(table_in(route))));
}

std::vector<std::string> others_routes(const Undoing& undoing, const std::string& interface) {
  auto routes = static_routes_in(undoing.subject.answer(present_routes_step(interface)));
  std::erase_if(routes, [&](const std::string& route) {
    return std::any_of(undoing.undone.begin(), undoing.undone.end(),
                       [&](const Setting* each) { return made_route(*each, route, interface); });
  });
  return routes;
}

// The routes go whenever their port does, which is nobody's change. Their rule is then still to be removed.
PresentValue present_routes(const Undoing& undoing, const std::string& interface, const Setting& made) {
  const auto routes = static_routes_in(undoing.subject.answer(present_routes_step(interface)));
  const bool has_any =
      std::any_of(routes.begin(), routes.end(), [&](const auto& route) { return made_route(made, route, interface); });
  PresentValue present{has_any ? made.to : std::nullopt};
  for (const auto& route : others_routes(undoing, interface)) {
    if (contains(made.command, fmt::format(" table {} ", shell_quote(table_in(route)))))
      present.dependents.push_back("the route " + route);
  }
  return present;
}

void add_others_addresses(const Undoing& undoing, const std::string& interface, std::vector<std::string>& dependents) {
  for (const InterfaceAddress& address : interface_named(undoing.subject, interface).addresses) {
    if (std::none_of(undoing.undone.begin(), undoing.undone.end(),
                     [&](const Setting* each) { return port_in(*each, "address") && each->to == to_string(address); }))
      dependents.push_back(fmt::format("the address {} of {}", to_string(address), interface));
  }
}

// An interface that is deleted takes its addresses and VLANs with it.
void add_users_of(const Undoing& undoing, const std::function<bool(const std::string&)>& is_deleted,
                  std::vector<std::string>& dependents) {
  const auto links = json_of(undoing.subject.answers, "links");
  if (!links) return;
  for (const FactTree& link : links->children) {
    const std::string& name = link["ifname"].text;
    if (is_deleted(name)) add_others_addresses(undoing, name, dependents);
    if (is_deleted(link["link"].text)) dependents.push_back("the interface " + name);
  }
}

std::optional<std::string> alias_of(const Subject& subject, const std::string& interface) {
  const auto links = json_of(subject.answers, "links");
  if (!links) return std::nullopt;
  for (const FactTree& link : links->children) {
    if (link["ifname"].text == interface && !link["ifalias"].text.empty()) return link["ifalias"].text;
  }
  return std::nullopt;
}

std::optional<std::string> addresses_text(const LinkPort& port) {
  std::vector<std::string> texts;
  texts.reserve(port.addresses.size());
  for (const InterfaceAddress& each : port.addresses) texts.push_back(to_string(each));
  return texts.empty() ? std::nullopt : std::optional(join(texts, " "));
}

std::optional<PresentValue> present_on_routed_port(const Undoing& undoing, const LinkPort& port, const Setting& made) {
  if (!port.mtu) return PresentValue{};  // it is gone, and the setting with it
  if (!output_of(undoing.subject.answers, present_routes_step(port.name))) return std::nullopt;
  if (port_in(made, "routes")) return present_routes(undoing, port.name, made);
  auto present = undoing.as_planned(made);
  if (port_in(made, "address")) present = PresentValue::of(made, addresses_text(port));
  if (port_in(made, "state")) present = PresentValue::of(made, port.state == LinkState::disabled ? "down" : "up");
  const bool is_bond = port_in(made, "legs").has_value();
  if (!present || (is_bond && made.from)) return present;
  for (const auto& route : others_routes(undoing, port.name)) present->dependents.push_back("the route " + route);
  const auto is_the_bond = [&](const std::string& name) { return name == port.name; };
  if (is_bond) add_users_of(undoing, is_the_bond, present->dependents);
  return present;
}

// Of `echo VALUE >FILE`.
std::optional<PresentValue> present_in_file(const Subject& subject, const Setting& made) {
  const auto words = shell_words_of(made.command);
  if (words.size() != 3 || words[0] != "echo" || !words[2].starts_with('>')) return std::nullopt;
  const auto value = subject.file(words[2].substr(1));
  if (!value) return PresentValue{};  // its interface is gone
  if (!port_in(made, "traffic_class")) return PresentValue::of(made, value);
  const std::string number(text_after(*value, "Global tclass="));
  return PresentValue::of(made, number.empty() ? std::nullopt : std::optional(number));
}

}  // namespace

std::string linux_change_steps(const Subject& subject) {
  std::set<std::string> interfaces;
  for (const Setting& made : subject.applied) {
    if (const auto port = routed_port_in(made)) interfaces.insert(interface_of(subject, *port).name);
  }
  std::string steps;
  for (const auto& name : interfaces)
    steps += fmt::format("step {} ip -4 -o route show table all dev {}\n", shell_quote(present_routes_step(name)),
                         shell_quote(name));
  return steps;
}

std::optional<PresentValue> present_on_linux(const Undoing& undoing, const Setting& made) {
  const Subject& subject = undoing.subject;
  if (made.name == "loopback.address") {
    // Its undo removes that address and no other.
    const auto addresses = interface_of(subject, "lo").addresses;
    const bool has_it = std::any_of(addresses.begin(), addresses.end(),
                                    [&](const InterfaceAddress& each) { return to_string(each) == made.to; });
    return PresentValue{has_it ? made.to : std::nullopt};
  }
  if (const auto port = routed_port_in(made))
    return present_on_routed_port(undoing, interface_of(subject, *port), made);
  if (const auto port = port_in(made, "mtu")) {
    const auto mtu = interface_of(subject, *port).mtu;
    return mtu ? PresentValue::of(made, fmt::to_string(*mtu)) : PresentValue{};
  }
  if (const auto port = port_in(made, "description"))
    return PresentValue::of(made, alias_of(subject, interface_of(subject, *port).name));
  const auto cage = port_in(made, "breakout");
  if (!cage) return present_in_file(subject, made);
  auto present = undoing.as_planned(made);
  const auto is_of_the_cage = [whole = *cage](const std::string& name) {
    return name == whole || name.starts_with(whole + "s");
  };
  if (present) add_users_of(undoing, is_of_the_cage, present->dependents);
  return present;
}

}  // namespace starctl::configure
