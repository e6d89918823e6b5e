#include <fnmatch.h>

#include "configure/managers/managers.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"

// networkd uses one file for a port: the first by name that matches it. A drop-in would change every port that the file
// matches, and cannot remove an address. So the port gets a copy of its file, with the change, under an earlier name.
namespace starctl::configure {
namespace {

struct UnitSection {
  std::string name;
  std::vector<std::pair<std::string, std::string>> entries{};

  std::string last(std::string_view key) const {
    std::string value;
    for (const auto& [each, text] : entries) {
      if (each == key) value = text;
    }
    return value;
  }
};
using UnitFile = std::vector<UnitSection>;

UnitFile parse_unit_file(std::string_view text) {
  UnitFile file;
  std::string line;
  for (const auto raw : split_lines(text)) {
    if (starts_with_any(trim(raw), {"#", ";"})) continue;
    line += trim(raw);
    if (line.ends_with('\\')) {
      line.back() = ' ';
      continue;
    }
    if (line.starts_with('[')) {
      file.push_back({std::string(text_between(line, "[", "]"))});
    } else if (!file.empty() && contains(line, "=")) {
      file.back().entries.emplace_back(trim(split(line, '=').front()), trim(text_after(line, "=")));
    }
    line.clear();
  }
  return file;
}

std::string unit_file_text(const UnitFile& file) {
  std::string text = "# Written by starctl configure. networkd uses no other file for this interface.";
  for (const UnitSection& section : file) {
    if (!section.entries.empty()) text += fmt::format("\n\n[{}]", section.name);
    for (const auto& [key, value] : section.entries) text += fmt::format("\n{}={}", key, value);
  }
  return text;
}

// A section may appear several times. This is the value that counts.
std::string unit_value(const UnitFile& file, std::string_view name, std::string_view key) {
  std::string value;
  for (const UnitSection& section : file) {
    if (section.name == name && !section.last(key).empty()) value = section.last(key);
  }
  return value;
}

// The words of a key that may be given several times. An empty value starts the list anew.
std::vector<std::string> unit_words(const UnitFile& file, std::string_view name, std::string_view key) {
  std::vector<std::string> words;
  for (const UnitSection& section : file) {
    for (const auto& [each, value] : section.entries) {
      if (section.name != name || each != key) continue;
      if (value.empty()) words.clear();
      for (const auto word : split_words(value)) words.emplace_back(word);
    }
  }
  return words;
}

void remove_unit_keys(UnitFile& file, std::string_view name, Keys keys) {
  for (UnitSection& section : file) {
    if (section.name == name)
      std::erase_if(section.entries, [&](const auto& entry) { return equals_any(entry.first, keys); });
  }
}

UnitSection& unit_section(UnitFile& file, const std::string& name) {
  const auto found = std::ranges::find(file, name, &UnitSection::name);
  return found != file.end() ? *found : file.emplace_back(UnitSection{name});
}

void set_unit_value(UnitFile& file, const std::string& name, const std::string& key, const std::string& value) {
  remove_unit_keys(file, name, {key});
  unit_section(file, name).entries.emplace_back(key, value);
}

bool matches_several_ports(const UnitFile& file) {
  const auto is_single = [&](const char* key) {
    const auto words = unit_words(file, "Match", key);
    return words.size() == 1 && words.front().find_first_of("*?[!") == std::string::npos;
  };
  return !is_single("Name") && !is_single("MACAddress") && !is_single("PermanentMACAddress");
}

void remove_family(UnitFile& file, Family family) {
  const auto is_of_family = [&](const auto& entry) {
    const auto address = parse_interface_address(entry.second);
    return address && family_of(address->ip) == family &&
           equals_any(entry.first, {"Address", "Gateway", "Destination", "From", "To"});
  };
  std::erase_if(file, [&](const UnitSection& section) {
    return equals_any(section.name, {"Address", "Route", "RoutingPolicyRule"}) &&
           std::ranges::any_of(section.entries, is_of_family);
  });
  for (UnitSection& section : file) {
    if (section.name == "Network") std::erase_if(section.entries, is_of_family);
  }
}

void stop_networkd_dhcp(UnitFile& file, Family family) {
  const std::string other = family == Family::ipv4 ? "ipv6" : "ipv4";
  const std::string now = lowercase(unit_value(file, "Network", "DHCP"));
  const bool keeps_other = equals_any(now, {"yes", "true", "on", "1", "both", other, other.substr(2)});
  if (!now.empty()) set_unit_value(file, "Network", "DHCP", keeps_other ? other : "no");
}

void add_networkd_routes(UnitFile& file, const RailRoutes& routes) {
  file.push_back(
      {"Route", {{"Destination", to_string(network_of(routes.address))}, {"Scope", "link"}, {"Table", routes.table}}});
  if (routes.gateway) file.push_back({"Route", {{"Gateway", to_string(*routes.gateway)}, {"Table", routes.table}}});
  file.push_back({"RoutingPolicyRule",
                  {{"From", to_string(routes.address.ip)},
                   {"Table", routes.table},
                   {"Priority", fmt::to_string(kSavedRulePriority)}}});
}

std::string network_file_for(const PortChange& port) {
  UnitFile file = parse_unit_file(port.saved ? port.saved->text : "");
  std::erase_if(file, [](const UnitSection& section) { return section.name == "Match"; });
  file.insert(file.begin(), {"Match", {{"Name", port.name}}});
  // A rail without a link must not hold up the boot, and a rail is no place to look for a router.
  if (!port.saved) set_unit_value(file, "Link", "RequiredForOnline", "no");
  if (!port.saved) set_unit_value(file, "Network", "IPv6AcceptRA", "no");
  if (port.starts) remove_unit_keys(file, "Link", {"ActivationPolicy"});
  if (port.mtu) set_unit_value(file, "Link", "MTUBytes", fmt::to_string(*port.mtu));
  if (port.address) {
    const Family family = family_of(port.address->ip);
    if (port.replaces_addresses) remove_family(file, family);
    if (port.stops_dhcp) stop_networkd_dhcp(file, family);
    unit_section(file, "Network").entries.emplace_back("Address", to_string(*port.address));
    set_unit_value(file, "Network", "ConfigureWithoutCarrier", "yes");
  }
  if (port.routes) add_networkd_routes(file, *port.routes);
  if (!port.joins.empty()) {
    for (const Family family : {Family::ipv4, Family::ipv6}) remove_family(file, family);
    remove_unit_keys(file, "Network", {"DHCP", "Bridge", "VRF"});
    set_unit_value(file, "Network", "LinkLocalAddressing", "no");
    set_unit_value(file, "Network", "Bond", port.joins);
  }
  return unit_file_text(file);
}

std::string bond_netdev_for(const std::string& name) {
  return unit_file_text(
      {{"NetDev", {{"Name", name}, {"Kind", "bond"}}},
       {"Bond", {{"Mode", "802.3ad"}, {"MIIMonitorSec", "100ms"}, {"TransmitHashPolicy", "layer3+4"}}}});
}

void add_unit_entry(const UnitSection& section, const std::string& key, const std::string& value, SavedPort& saved) {
  const auto address = parse_interface_address(value);
  if (key == "Address" && address && equals_any(section.name, {"Network", "Address"}))
    saved.addresses.push_back(*address);
  if (key == "Table" && section.name == "Route") saved.route_tables.insert(value);
  if (key == "From" && section.name == "RoutingPolicyRule") saved.rules.push_back({address, "", section.last("Table")});
}

}  // namespace

bool is_networkd_running(const Snapshot& snapshot) { return find_item(snapshot.answers, "networkd") != nullptr; }

std::optional<SavedPort> saved_by_networkd(const Snapshot& snapshot, const std::string& interface) {
  const std::string answer = snapshot.answer("networkd " + interface);
  if (answer.empty()) return std::nullopt;
  const std::string path = answer.substr(0, answer.find('\n'));
  const UnitFile file = parse_unit_file(answer);
  SavedPort saved{
      .backend = Backend::networkd,
      .text = std::string(text_after(answer, "\n")),
      .netplan_id = std::string(text_between(path + "\n", "/run/systemd/network/10-netplan-", ".network\n")),
      .is_shared = matches_several_ports(file),
      .is_matched_by_name = !unit_words(file, "Match", "Name").empty(),
      .is_temporary = path.starts_with("/run/") && !contains(path, "/10-netplan-") && !contains(path, "-starctl-"),
      .starts_at_boot = equals_any(unit_value(file, "Link", "ActivationPolicy"), {"", "up", "always-up"}),
      .mtu = parse_number<Mtu>(unit_value(file, "Link", "MTUBytes")),
      .bond = unit_value(file, "Network", "Bond")};
  for (const UnitSection& section : file) {
    for (const auto& [key, value] : section.entries) add_unit_entry(section, key, value, saved);
  }
  return saved;
}

bool networkd_may_take(const Snapshot& snapshot, const std::string& interface) {
  const auto may_match = [&](const std::string& pattern) {
    return pattern.starts_with('!') || fnmatch(pattern.c_str(), interface.c_str(), 0) == 0;
  };
  const auto leaves_it_unmanaged = [&](const Captured& item) {
    if (!item.name.starts_with("networkd unmanaged ")) return false;
    const auto patterns = unit_words(parse_unit_file(item.out), "Match", "Name");
    return patterns.empty() || std::ranges::any_of(patterns, may_match);
  };
  // netplan starts networkd at boot, whether or not it is enabled.
  const bool starts_at_boot =
      find_item(snapshot.answers, "networkd enabled") != nullptr || find_item(snapshot.answers, "netplan") != nullptr;
  return starts_at_boot && std::ranges::none_of(snapshot.answers, leaves_it_unmanaged);
}

// A reload would load these edits too. If one of them cut the host off, no timer could undo it.
std::string networkd_obstacle(const Snapshot& snapshot) {
  std::vector<std::string> files;
  for (const Captured& item : snapshot.answers) {
    if (item.name != "networkd unloaded" && !item.name.starts_with("networkd removed ")) continue;
    for (const auto line : split_lines(trim(item.out))) files.emplace_back(line);
  }
  if (files.empty()) return "";
  return fmt::format(
      "networkd would also load somebody's change to {}. Apply that first, with `{}`", join(files, ", "),
      find_item(snapshot.answers, "netplan") != nullptr ? "netplan apply" : "systemctl restart systemd-networkd");
}

std::string networkd_file_path(const std::string& name) { return "/etc/systemd/network/0-starctl-" + name; }

ManagerCommands networkd_commands(const Snapshot& snapshot, const LinkChange& link) {
  ManagerCommands commands;
  const auto write = [&](const std::string& name, const std::string& text) {
    commands.apply.push_back(shell_call({"set_networkd_file", name, text}));
    commands.undo.push_back(shell_call({"set_networkd_file", name, own_file(snapshot, networkd_file_path(name))}));
  };
  for (const PortChange& port : link) {
    if (port.is_new_bond()) write(port.name + ".netdev", bond_netdev_for(port.name));
    if (port.is_new_bond() || !port.is_empty()) write(port.name + ".network", network_file_for(port));
  }
  commands.apply.emplace_back("reload_networkd");
  commands.undo.emplace_back("reload_networkd");
  return commands;
}

}  // namespace starctl::configure
