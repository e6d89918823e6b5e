#include "configure/managers/planned_links.h"

#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

namespace starctl::configure {
namespace {

constexpr Mtu kDefaultMtu = 1500;

// The words of each line of a step's output that has the interface as its second word.
std::vector<std::vector<std::string>> lines_about(const Snapshot& snapshot, const char* step, const std::string& name) {
  std::vector<std::vector<std::string>> lines;
  const std::string output = snapshot.answer(step);
  for (const auto line : split_lines(output)) {
    const auto words = split_words(line);
    if (words.size() > 3 && words[1] == name) lines.emplace_back(words.begin(), words.end());
  }
  return lines;
}

// The addresses of that family which the port has from DHCP, or from a router.
std::vector<InterfaceAddress> leases_of(const Snapshot& snapshot, const std::string& name, Family family) {
  std::vector<InterfaceAddress> leases;
  for (const auto& words : lines_about(snapshot, "dynamic addresses", name)) {
    const auto lease = parse_interface_address(words[3]);
    if (lease && family_of(lease->ip) == family) leases.push_back(*lease);
  }
  return leases;
}

void add_missing_address(const Snapshot& snapshot, const ManagedPort& port, const Setting& live, PortChange& change) {
  const auto wanted = parse_interface_address(live.to.value_or(""));
  if (!wanted) return;
  const auto leases = leases_of(snapshot, port.now.name, family_of(wanted->ip));
  if (std::ranges::count(leases, *wanted) > 0) return;  // a DHCP server gives the port its planned address
  auto saved = change.saved ? change.saved->addresses : std::vector<InterfaceAddress>();
  if (change.saved && std::ranges::count(saved, *wanted) > 0) {
    // Whenever DHCP times out, NetworkManager removes the profile's static addresses too.
    change.stops_dhcp = leases.empty() && change.saved->needs_lease.contains(family_of(wanted->ip));
    if (change.stops_dhcp) change.address = wanted;
    return;
  }
  std::erase_if(saved, [&](const InterfaceAddress& each) { return family_of(each.ip) != family_of(wanted->ip); });
  const auto stays = [&](const InterfaceAddress& each) {
    return live.matches && std::ranges::count(addresses_like(port.now, each.ip), each) > 0;
  };
  change.address = wanted;
  change.replaces_addresses = !saved.empty() && std::ranges::none_of(saved, stays);
  change.stops_dhcp = !live.matches || leases.empty();
}

PortChange as_saved(const Snapshot& snapshot, const ManagedPort& port) {
  const std::string& name = port.now.name;
  PortChange change{.name = name, .saved = saved_by_networkd(snapshot, name)};
  if (!change.saved) change.saved = saved_by_nm(snapshot, name);
  change.has_lease = !leases_of(snapshot, name, Family::ipv4).empty();
  const std::string types = snapshot.answer("device types") + "\n";
  const auto type = text_between(types, fmt::format("/{}/uevent:DEVTYPE=", name), "\n");
  if (!type.empty()) change.type = type;
  return change;
}

bool is_set_by_starctl(const Snapshot& snapshot, const DevicePlan& plan, const ManagedPort& port, const char* key) {
  const Setting* setting = usable_setting(plan, port, key);
  return setting != nullptr && (!setting->matches || !boot_command_of(snapshot, setting->name).empty());
}

}  // namespace

std::vector<PlannedLink> planned_links(const Snapshot& snapshot) {
  std::vector<PlannedLink> links;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    const std::string* bond = bond_of(snapshot, port);
    if (bond == nullptr) {
      links.push_back({port});
      continue;
    }
    auto link = std::ranges::find_if(links, [&](const PlannedLink& each) { return each.port.name == *bond; });
    if (link == links.end()) link = links.insert(link, PlannedLink{{port.id, *bond, interface_named(snapshot, *bond)}});
    link->members.push_back(port);
  }
  // The names become parts of file names.
  const auto is_left_alone = [](const ManagedPort& port) {
    return !port.obstacle.empty() || !is_shell_safe(port.now.name) ||
           port.now.name.find_first_of("/:%") != std::string::npos;
  };
  std::erase_if(links, [&](const PlannedLink& link) {
    return is_left_alone(link.port) || std::ranges::any_of(link.members, is_left_alone);
  });
  return links;
}

const Setting* usable_setting(const DevicePlan& plan, const ManagedPort& port, std::string_view key) {
  const Setting* setting = plan.find(fmt::format("{}.{}", port.name, key));
  return setting != nullptr && setting->obstacle.empty() ? setting : nullptr;
}

bool has_saved_routes(const PortChange& change, const RailRoutes& routes) {
  return change.saved && !change.replaces_addresses &&
         std::ranges::any_of(change.saved->rules, [&](const RoutingRule& rule) {
           return rule.source && rule.source->contains(routes.address.ip) &&
                  change.saved->route_tables.contains(rule.table);
         });
}

LinkChange missing_from_saved(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned,
                              const RailRoutes* routes) {
  PortChange change = as_saved(snapshot, planned.port);
  if (!planned.members.empty()) change.type = "bond";
  const Setting* live_mtu = usable_setting(plan, planned.port, "mtu");
  const auto mtu = live_mtu != nullptr ? parse_number<Mtu>(live_mtu->to.value_or("")) : std::nullopt;
  const auto saved_mtu = change.saved ? change.saved->mtu : std::nullopt;
  if (mtu && mtu != saved_mtu && (saved_mtu || mtu != kDefaultMtu || !live_mtu->matches)) change.mtu = mtu;
  const Setting* address = usable_setting(plan, planned.port, "address");
  if (address != nullptr) add_missing_address(snapshot, planned.port, *address, change);
  if (routes != nullptr && parse_number<std::uint32_t>(routes->table) && !has_saved_routes(change, *routes))
    change.routes = *routes;
  change.starts = address != nullptr && change.saved && !change.saved->starts_at_boot;
  change.copies = change.saved && change.saved->is_temporary && (address != nullptr || (mtu && saved_mtu));

  LinkChange link = {change};
  for (const ManagedPort& member : planned.members) {
    PortChange& each = link.emplace_back(as_saved(snapshot, member));
    // A member that names its bond's profile by UUID would not follow to starctl's copy of that profile.
    const std::string bond = each.saved && change.saved ? each.saved->bond : "";
    const bool is_member = bond == change.name || (!bond.empty() && change.is_empty());
    const bool has_other_mtu = mtu && each.saved && each.saved->mtu && each.saved->mtu != mtu;
    if (is_member && !has_other_mtu && !each.saved->is_temporary) continue;
    each.joins = change.name;
    each.mtu = mtu;
  }
  return link;
}

bool has_address_of_unknown_origin(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned,
                                   const LinkChange& link) {
  const bool runs_a_manager = is_networkd_running(snapshot) || find_item(snapshot.answers, "nm devices") != nullptr;
  return runs_a_manager && link.front().address && !link.front().saved &&
         !is_set_by_starctl(snapshot, plan, planned.port, "address") &&
         lines_about(snapshot, "ifupdown", planned.port.now.name).empty();
}

Result<std::optional<Backend>> manager_of(const Snapshot& snapshot, const DevicePlan& plan, const PlannedLink& planned,
                                          const LinkChange& link) {
  std::set<Backend> owners;
  bool nm_may_take = true;
  bool networkd_may = true;
  for (const PortChange& port : link) {
    if (port.is_new_bond()) continue;
    if (port.saved) owners.insert(port.saved->backend);
    if (saved_by_nm(snapshot, port.name)) owners.insert(Backend::network_manager);
    const bool is_nms = is_managed_by_nm(snapshot, port.name);
    nm_may_take = nm_may_take && is_nms;
    networkd_may = networkd_may && !is_nms && networkd_may_take(snapshot, port.name) &&
                   lines_about(snapshot, "ifupdown", port.name).empty();
  }
  if (owners.size() > 1)
    return Error{"both NetworkManager and systemd-networkd configure it. Tell one of them to leave it alone"};
  const bool makes_bond = is_set_by_starctl(snapshot, plan, planned.port, "legs");
  // A bond that somebody made by hand may have another mode.
  const bool is_others_bond =
      link.front().is_new_bond() &&
      (!makes_bond || (planned.port.now.mtu && boot_command_of(snapshot, planned.port.name + ".legs").empty()));
  if (is_others_bond) return std::optional<Backend>();
  // A copy of a disabled profile would start, and could bring the port an address and a default route.
  const PortChange& first = link.front();
  if (first.saved && !first.saved->starts_at_boot && !first.starts && owners.contains(Backend::network_manager))
    return std::optional<Backend>();
  if (!owners.empty()) return std::optional(*owners.begin());
  if (!makes_bond && !is_set_by_starctl(snapshot, plan, planned.port, "address")) return std::optional<Backend>();
  if (nm_may_take) return std::optional(Backend::network_manager);
  return networkd_may ? std::optional(Backend::networkd) : std::nullopt;
}

}  // namespace starctl::configure
