#include <fnmatch.h>

#include "configure/managers/managers.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

// NetworkManager starts the profile with the highest priority that fits a port. So the port gets a copy of its profile,
// with the change and a higher priority. nmcli does the writing, whichever file format the host uses.
namespace starctl::configure {
namespace {

using NmProperties = std::vector<std::pair<std::string, std::string>>;

constexpr const char* kSecondsToStart = "60";  // for a profile that does not wait for DHCP
constexpr std::string_view kNmProfileStart = "\nconnection.id:";

std::string nm_property(const std::string& profile, std::string_view name) {
  return std::string(text_between(fmt::format("\n{}\n", profile), fmt::format("\n{}:", name), "\n"));
}

std::vector<std::string> nm_list(const std::string& profile, std::string_view name) {
  const std::string value = nm_property(profile, name);
  std::vector<std::string> items;
  for (const auto item : split(value, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

// The rest of the line of `step` that starts with this field.
std::string nm_row(const Snapshot& snapshot, const std::string& step, const std::string& first) {
  return nm_property(snapshot.answer(step), first);
}

std::string permanent_mac_of(const Snapshot& snapshot, const std::string& interface) {
  const auto links = json_of(snapshot.answers, "links");
  if (!links) return "";
  for (const FactTree& link : links->children) {
    if (link["ifname"].text == interface) return link.first_of({"permaddr", "address"}).text;
  }
  return "";
}

bool profile_fits(const std::string& profile, const std::string& interface, const std::string& mac) {
  const std::string name = nm_property(profile, "connection.interface-name");
  const std::string wanted_mac = lowercase(nm_property(profile, "802-3-ethernet.mac-address"));
  const auto patterns = nm_list(profile, "match.interface-name");
  const auto is_match = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), interface.c_str(), 0) == 0; };
  if (!name.empty()) return name == interface && (wanted_mac.empty() || wanted_mac == mac);
  return nm_property(profile, "connection.type") == "802-3-ethernet" && (wanted_mac.empty() || wanted_mac == mac) &&
         (patterns.empty() || std::ranges::any_of(patterns, is_match));
}

// Any other profile is active on one port at a time. Starting it on a second port takes it off the first.
bool serves_several_ports(const std::string& profile) {
  return nm_property(profile, "connection.multi-connect").starts_with('3');
}

bool is_taken(const Snapshot& snapshot, const std::string& profile) {
  return !serves_several_ports(profile) &&
         contains(snapshot.answer("nm devices"), fmt::format(":{}:", nm_property(profile, "connection.uuid")));
}

int priority_of(const std::string& profile) {
  return parse_number<int>(nm_property(profile, "connection.autoconnect-priority")).value_or(0);
}

// The profile that NetworkManager would start. For a port that others have set up, it makes one only to show it.
std::optional<std::string> chosen_profile(const Snapshot& snapshot, const std::string& interface) {
  const std::string device = nm_row(snapshot, "nm devices", interface);  // UUID:STATE
  const std::string profiles = "\n" + snapshot.answer("nm profiles");
  const std::string mac = permanent_mac_of(snapshot, interface);
  std::map<std::tuple<bool, int, bool>, std::string> ranked;
  for (auto start = profiles.find(kNmProfileStart); start != std::string::npos;) {
    const auto next = profiles.find(kNmProfileStart, start + 1);
    const std::string profile(trim(std::string_view(profiles).substr(0, next).substr(start)));
    start = next;
    const bool is_active = device.starts_with(nm_property(profile, "connection.uuid") + ":");
    if (is_active && device.ends_with("(externally)")) continue;
    if (!is_active && (!profile_fits(profile, interface, mac) || is_taken(snapshot, profile))) continue;
    ranked.try_emplace({nm_property(profile, "connection.autoconnect") == "yes", priority_of(profile), is_active},
                       profile);
  }
  return ranked.empty() ? std::nullopt : std::optional(ranked.rbegin()->second);
}

// A rule reads "priority 5 from ADDRESS table 7", and a route "NETWORK GATEWAY table=7".
void add_nm_family(Family which, SavedPort& saved) {
  const std::string family(name_of(which));
  if (equals_any(nm_property(saved.text, family + ".method"), {"auto", "dhcp"})) saved.needs_lease.insert(which);
  for (const auto& text : nm_list(saved.text, family + ".addresses")) {
    if (const auto address = parse_interface_address(text)) saved.addresses.push_back(*address);
  }
  for (const auto& rule : nm_list(saved.text, family + ".routing-rules")) {
    const std::string padded = fmt::format(" {} ", rule);
    saved.rules.push_back({parse_interface_address(text_between(padded, " from ", " ")), "",
                           std::string(text_between(padded, " table ", " "))});
  }
  for (const auto& route : nm_list(saved.text, family + ".routes"))
    saved.route_tables.emplace(text_between(route + " ", "table=", " "));
  saved.route_tables.insert(nm_property(saved.text, family + ".route-table"));
}

void add_nm_addressing(const PortChange& port, const IpAddress& like, NmProperties& properties) {
  const std::string family(name_of(family_of(like)));
  const auto extend = [&](const char* name, const std::vector<std::string>& more) {
    const std::string key = fmt::format("{}.{}", family, name);
    auto items = port.saved && !port.replaces_addresses ? nm_list(port.saved->text, key) : std::vector<std::string>();
    for (const std::string& item : more) {
      if (std::ranges::count(items, item) == 0) items.push_back(item);
    }
    properties.emplace_back(key, join(items, ", "));
  };
  if (port.address) {
    const bool keeps_dhcp = port.saved && !port.stops_dhcp && port.saved->needs_lease.contains(family_of(like));
    extend("addresses", {to_string(*port.address)});
    if (!keeps_dhcp) properties.emplace_back(family + ".method", "manual");
    if (port.replaces_addresses) properties.emplace_back(family + ".gateway", "");
  }
  std::vector<std::string> routes;
  std::vector<std::string> rules;
  if (const auto& rail = port.routes) {
    routes.push_back(fmt::format("{} table={}", to_string(network_of(rail->address)), rail->table));
    if (rail->gateway)
      routes.push_back(fmt::format("{} {} table={}", everywhere_like(like), to_string(*rail->gateway), rail->table));
    rules.push_back(nm_rule_for(*rail));
  }
  if (!port.routes && !port.replaces_addresses) return;
  extend("routes", routes);
  extend("routing-rules", rules);
}

NmProperties nm_properties_for(const PortChange& port) {
  NmProperties properties = {{"connection.autoconnect-priority", fmt::to_string(nm_priority_for(port))},
                             {"connection.autoconnect", "yes"}};
  if (port.is_new_bond()) properties.emplace_back("bond.options", "mode=802.3ad,miimon=100,xmit_hash_policy=layer3+4");
  if (port.mtu) properties.emplace_back("802-3-ethernet.mtu", fmt::to_string(*port.mtu));
  if (!port.joins.empty()) {
    properties.insert(properties.end(), {{"connection.master", port.joins}, {"connection.slave-type", "bond"}});
    return properties;
  }
  // A new profile would wait for DHCP. Of two values of a property, nmcli uses the later one.
  if (!port.saved) properties.insert(properties.end(), {{"ipv4.method", "disabled"}, {"ipv6.method", "link-local"}});
  if (port.address) add_nm_addressing(port, port.address->ip, properties);
  if (!port.address && port.routes) add_nm_addressing(port, port.routes->address.ip, properties);
  return properties;
}

bool is_starctls(const SavedPort& saved) { return nm_property(saved.text, "connection.id").starts_with("starctl-"); }

std::string nm_profile_name(const PortChange& port) {
  return port.joins.empty() ? "starctl-" + port.name : fmt::format("starctl-{}-{}", port.joins, port.name);
}

std::string set_profile_command(const PortChange& port, const NmProperties& properties) {
  std::vector<std::string> words = {"set_nm_profile", nm_profile_name(port), port.name, port.type,
                                    port.saved ? nm_uuid_of(*port.saved) : ""};
  for (const auto& [name, value] : properties) words.insert(words.end(), {name, value});
  return shell_call(words);
}

std::string undo_profile_command(const PortChange& port, const NmProperties& properties) {
  if (!port.saved || nm_property(port.saved->text, "connection.id") != nm_profile_name(port))
    return shell_call({"remove_nm_profile", nm_profile_name(port)});
  NmProperties before;
  before.reserve(properties.size());
  for (const auto& [name, value] : properties) before.emplace_back(name, nm_property(port.saved->text, name));
  return set_profile_command(port, before);
}

}  // namespace

bool is_managed_by_nm(const Snapshot& snapshot, const std::string& interface) {
  const std::string device = nm_row(snapshot, "nm devices", interface);
  return !device.empty() && !device.ends_with(":unmanaged");
}

std::optional<SavedPort> saved_by_nm(const Snapshot& snapshot, const std::string& interface) {
  const auto profile = is_managed_by_nm(snapshot, interface) ? chosen_profile(snapshot, interface) : std::nullopt;
  if (!profile) return std::nullopt;
  const auto property = [&](const char* name) { return nm_property(*profile, name); };
  SavedPort saved{.backend = Backend::network_manager,
                  .text = *profile,
                  .is_shared = (property("connection.interface-name") + property("802-3-ethernet.mac-address")).empty(),
                  .is_matched_by_name = !property("connection.interface-name").empty(),
                  .starts_at_boot = property("connection.autoconnect") == "yes",
                  .mtu = parse_number<Mtu>(property("802-3-ethernet.mtu")),
                  .bond = property("connection.master")};
  const std::string file = nm_row(snapshot, "nm files", nm_uuid_of(saved));
  saved.is_automatic = file.starts_with("/run/") && property("connection.autoconnect-priority") == "-999";
  saved.netplan_id = text_between(file, "/run/NetworkManager/system-connections/netplan-", ".nmconnection");
  saved.is_temporary =
      file.starts_with("/run/") && saved.netplan_id.empty() && !saved.is_automatic && !is_starctls(saved);
  // Ubuntu's NetworkManager stores its own profiles through netplan, under such an id. nmcli is the way to change them.
  if (saved.netplan_id.starts_with("NM-")) saved.netplan_id.clear();
  for (const Family family : {Family::ipv4, Family::ipv6}) add_nm_family(family, saved);
  return saved;
}

std::string nm_uuid_of(const SavedPort& saved) { return nm_property(saved.text, "connection.uuid"); }

std::string nm_rule_for(const RailRoutes& routes) {
  return fmt::format("priority {} from {} table {}", kSavedRulePriority, to_string(routes.address.ip), routes.table);
}

// 999 is the highest. A member's profile must also beat one that starctl made for the port before it joined its bond.
int nm_priority_for(const PortChange& port) { return port.joins.empty() ? 998 : 999; }

std::string nm_obstacle(const Snapshot& snapshot, const LinkChange& link) {
  for (const PortChange& port : link) {
    if (port.is_empty() || !port.saved || is_starctls(*port.saved)) continue;
    const std::string name = nm_property(port.saved->text, "connection.id");
    if (contains(snapshot.answer("nm profiles") + "\n", fmt::format(".parent:{}\n", nm_uuid_of(*port.saved))))
      return fmt::format(
          "a VLAN names the profile '{}' by its UUID, and would lose its parent. Make the change in that profile",
          name);
    if (port.saved->starts_at_boot && priority_of(port.saved->text) > nm_priority_for(port))
      return fmt::format("the profile '{}' has the highest priority. Make the change in that profile", name);
  }
  return "";
}

std::string nm_start_command(const PortChange& port, const char* by, const std::string& profile) {
  const bool awaits_dhcp = port.saved && port.saved->needs_lease.contains(Family::ipv4) && !port.has_lease &&
                           !port.address && port.joins.empty();
  return awaits_dhcp ? shell_call({"try_nm_profile", port.name, by, profile})
                     : shell_call({"start_nm_profile", port.name, kSecondsToStart, by, profile});
}

std::vector<std::string> nm_restart_commands(const LinkChange& link) {
  std::vector<std::string> commands;
  for (const PortChange& port : link) {
    if (!port.saved || !port.saved->starts_at_boot) continue;
    // It may serve another port by now. If it does not, NetworkManager starts it here by itself.
    if (port.saved->is_shared && !serves_several_ports(port.saved->text)) continue;
    const std::string uuid = nm_uuid_of(*port.saved);
    commands.push_back(port.saved->is_automatic ? shell_call({"restore_nm_default", port.name, uuid,
                                                              nm_property(port.saved->text, "connection.id")})
                                                : shell_call({"try_nm_profile", port.name, "uuid", uuid}));
  }
  return commands;
}

ManagerCommands nm_commands(const LinkChange& link) {
  ManagerCommands commands;
  std::vector<std::string> starts;
  for (const PortChange& port : link) {
    if (port.is_empty() && !port.is_new_bond()) {
      // Starting a bond stops its members.
      if (!link.front().is_empty()) std::ranges::copy(nm_restart_commands({port}), std::back_inserter(starts));
      continue;
    }
    const NmProperties properties = nm_properties_for(port);
    commands.apply.push_back(set_profile_command(port, properties));
    commands.undo.insert(commands.undo.begin(), undo_profile_command(port, properties));
    starts.push_back(nm_start_command(port, "id", nm_profile_name(port)));
  }
  std::ranges::copy(starts, std::back_inserter(commands.apply));
  std::ranges::copy(nm_restart_commands(link), std::back_inserter(commands.undo));
  return commands;
}

}  // namespace starctl::configure
