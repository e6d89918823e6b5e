#include <yaml-cpp/yaml.h>

#include "configure/managers/managers.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"

// netplan merges its files in the order of their names. A later value replaces an earlier one, but lists are joined. So
// the port gets a last file of its own, which adds to the port's definition. A port without one, or one that
// leaves a shared definition for a bond, gets a new definition, whose id makes the backend prefer it.
namespace starctl::configure {
namespace {

bool has_own_definition(const PortChange& port) { return port.saved && !port.saved->is_shared; }

std::string netplan_id_for(const PortChange& port) {
  if (has_own_definition(port)) return port.saved->netplan_id;
  return port.is_new_bond() ? port.name : "0-starctl-" + port.name;
}

YAML::Node definition_in(YAML::Node& file, const PortChange& port) {
  return file["network"][port.type + "s"][netplan_id_for(port)];
}

bool can_express(YAML::Node file, const PortChange& port) {
  if (port.is_empty() && !port.is_new_bond()) return true;
  if (port.starts) return false;
  // A new definition has nothing of a shared one, which only a bond's member can do without.
  if (!has_own_definition(port)) return port.is_new_bond() || !port.joins.empty() || (port.address && !port.saved);
  // For an MTU, netplan writes a .link file. Without `set-name`, that would stop udev from naming the port.
  if (port.mtu && !port.saved->mtu && !port.saved->is_matched_by_name) return false;
  const bool drops_addresses = port.replaces_addresses || !port.joins.empty();
  return !drops_addresses || definition_in(file, port)["addresses"].size() == port.saved->addresses.size();
}

void start_definition(Backend backend, const PortChange& port, YAML::Node& definition) {
  definition["renderer"] = backend == Backend::networkd ? "networkd" : "NetworkManager";
  definition["optional"] = true;  // a rail without a link must not hold up the boot
  if (port.is_new_bond()) {
    definition["parameters"] = YAML::Load("{mode: 802.3ad, mii-monitor-interval: 100, transmit-hash-policy: layer3+4}");
  } else {
    definition["match"]["name"] = port.name;
  }
  if (port.saved && port.saved->mtu) definition["mtu"] = *port.saved->mtu;
  if (backend == Backend::network_manager)
    definition["networkmanager"]["passthrough"]["connection.autoconnect-priority"] = nm_priority_for(port);
}

void add_netplan_routes(Backend backend, const PortChange& port, const RailRoutes& routes, YAML::Node& definition) {
  const auto add = [&](const char* list, const std::map<std::string, std::string>& entry) {
    YAML::Node node(entry);
    node["table"] = routes.table;
    definition[list].push_back(node);
  };
  const IpAddress& source = routes.address.ip;
  add("routes", {{"to", to_string(network_of(routes.address))}, {"scope", "link"}});
  if (routes.gateway) add("routes", {{"to", everywhere_like(source)}, {"via", to_string(*routes.gateway)}});
  if (backend == Backend::networkd)
    return add("routing-policy", {{"from", to_string(source)}, {"priority", fmt::to_string(kSavedRulePriority)}});
  // netplan 0.106 leaves `routing-policy` out of NetworkManager's profiles.
  const std::size_t taken = port.saved && !port.replaces_addresses ? port.saved->rules.size() : 0;
  definition["networkmanager"]["passthrough"][fmt::format("{}.routing-rule{}", name_of(family_of(source)), taken + 1)] =
      nm_rule_for(routes);
}

void change_definition(Backend backend, const PortChange& port, YAML::Node definition) {
  if (!has_own_definition(port)) start_definition(backend, port, definition);
  if (port.replaces_addresses || !port.joins.empty()) {
    for (const char* key : {"addresses", "routes", "routing-policy"}) definition.remove(key);
  }
  if (port.mtu) definition["mtu"] = *port.mtu;
  if (port.address) {
    definition["addresses"].push_back(to_string(*port.address));
    if (port.stops_dhcp) definition[port.address->ip.is_ipv6() ? "dhcp6" : "dhcp4"] = false;
  }
  if (port.routes) add_netplan_routes(backend, port, *port.routes, definition);
  if (port.joins.empty()) return;
  for (const char* key : {"dhcp4", "dhcp6"}) definition[key] = false;
}

// Returns nothing if the change cannot be expressed, or if somebody has left starctl's file unreadable.
std::optional<std::string> netplan_file_for(Backend backend, const LinkChange& link, const std::string& before) {
  try {
    YAML::Node file = YAML::Load(before.empty() ? "network:\n  version: 2" : before);
    for (const PortChange& port : link) {
      if (!can_express(YAML::Clone(file), port)) return std::nullopt;
      if (port.is_empty() && !port.is_new_bond()) continue;
      change_definition(backend, port, definition_in(file, port));
      if (!port.joins.empty()) definition_in(file, link.front())["interfaces"].push_back(netplan_id_for(port));
    }
    return "# Written by starctl configure.\n" + YAML::Dump(file);
  } catch (const YAML::Exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string netplan_file_path(const std::string& name) { return fmt::format("/etc/netplan/zz-starctl-{}.yaml", name); }

std::optional<ManagerCommands> netplan_commands(const Snapshot& snapshot, Backend backend, const LinkChange& link) {
  const auto is_foreign = [](const PortChange& port) {
    return port.saved && (port.saved->netplan_id.empty() || !is_shell_safe(port.saved->netplan_id) ||
                          contains(port.saved->netplan_id, "%"));
  };
  const bool is_unowned = std::ranges::none_of(link, [](const PortChange& port) { return port.saved.has_value(); });
  const bool adopts = backend == Backend::networkd && find_item(snapshot.answers, "netplan") != nullptr;
  if (std::ranges::any_of(link, is_foreign) || (is_unowned && !adopts)) return std::nullopt;
  const std::string& name = link.front().name;
  const std::string before = own_file(snapshot, netplan_file_path(name));
  const auto text = netplan_file_for(backend, link, before);
  if (!text) return std::nullopt;

  std::vector<std::string> render = {"render_netplan"};
  std::vector<std::string> starts;
  for (const PortChange& port : link) {
    render.push_back(netplan_id_for(port));
    starts.push_back(has_own_definition(port) ? nm_start_command(port, "uuid", nm_uuid_of(*port.saved))
                                              : nm_start_command(port, "id", "netplan-" + netplan_id_for(port)));
  }
  ManagerCommands commands{{shell_call({"set_netplan_file", name, *text}), shell_call(render)},
                           {shell_call({"set_netplan_file", name, before}), shell_call(render)}};
  const std::vector<std::string> reload = {"reload_networkd"};
  const bool is_networkd = backend == Backend::networkd;
  std::ranges::copy(is_networkd ? reload : starts, std::back_inserter(commands.apply));
  std::ranges::copy(is_networkd ? reload : nm_restart_commands(link), std::back_inserter(commands.undo));
  return commands;
}

}  // namespace starctl::configure
