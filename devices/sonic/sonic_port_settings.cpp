#include "core/escape.h"
#include "devices/parsing/captured_items.h"
#include "devices/parsing/value_text.h"
#include "devices/settings/planned_settings.h"
#include "devices/sonic/sonic_configuration.h"

namespace starctl::configure {
namespace {

constexpr Mtu kLargestMtu = 9216;
constexpr std::uint32_t kFirstWithLinkLocalPorts = 202205;

// A port is numbered after its first lane. So its cage (physical connector) is the last one at or below that number.
std::string cage_of(const ConfigDb& database, const std::string& port) {
  if (!port.starts_with("Ethernet")) return "";
  std::string found;
  for (const auto& [key, fields] : database.under("BREAKOUT_CFG|")) {
    const std::string cage = key.substr(key.find('|') + 1);
    if (!natural_less(port, cage) && natural_less(found, cage)) found = cage;
  }
  return found;
}

// SONiC takes a mode only by its name in platform.json, such as 2x400G[200G,100G]. The speeds in brackets are others
// that the ports can be set to.
bool offers(std::string_view name, std::string_view mode) {
  const std::size_t speed = mode.find('x') + 1;
  return name == mode || name.starts_with(fmt::format("{}[", mode)) ||
         (name.starts_with(mode.substr(0, speed)) && name.ends_with(']') && !contains(name, "+") &&
          std::ranges::count(split(text_between(name, "[", "]"), ','), mode.substr(speed)) > 0);
}

Result<std::string> platform_mode(const Result<FactTree>& platform, const std::string& cage, const std::string& mode) {
  if (!platform)
    return Error{"SONiC changes breakouts only on a platform with a platform.json, and none could be read"};
  std::vector<std::string> modes;
  for (const FactTree& each : (*platform)["interfaces"][cage]["breakout_modes"].children) modes.push_back(each.key);
  if (modes.empty()) return Error{"platform.json has no breakout modes for the port; name the first port of its cage"};
  auto found =
      std::ranges::find_if(modes, [&](const auto& name) { return name == mode || name.starts_with(mode + "["); });
  if (found == modes.end()) found = std::ranges::find_if(modes, [&](const auto& name) { return offers(name, mode); });
  if (found == modes.end()) return Error{fmt::format("the platform has only the modes {}", join(modes, " and "))};
  return *found;
}

// The platform's mode with the fewest legs that has all these ports, which are in one cage, at the first one's speed.
std::optional<std::string> mode_with_ports(const Snapshot& snapshot, const Result<FactTree>& platform,
                                           const std::string& cage, const std::vector<ManagedPort>& ports) {
  if (!platform) return std::nullopt;
  const auto number_of_port = [](const std::string& name) {
    return parse_number<std::size_t>(text_after(name, "Ethernet")).value_or(SIZE_MAX);
  };
  const std::size_t lanes = split((*platform)["interfaces"][cage]["lanes"].text, ',').size();
  const auto speed = snapshot.inventory().planned_speed(cable_of(ports.front().id));
  for (std::size_t legs = 2; legs <= lanes; legs *= 2) {
    const auto is_a_leg = [&](const ManagedPort& port) {
      const std::size_t lane = number_of_port(port.name) - number_of_port(cage);
      return lane < lanes && lane % (lanes / legs) == 0;
    };
    const std::string mode = fmt::format("{}x{}", legs, speed ? to_string(*speed) : "SPEED");
    if (std::ranges::all_of(ports, is_a_leg) && (!speed || platform_mode(platform, cage, mode))) return mode;
  }
  return std::nullopt;
}

void propose_sonic_breakouts(const Snapshot& snapshot, const ConfigDb& database, const Result<FactTree>& platform,
                             std::vector<Setting>& settings) {
  const auto is_absent = [](const ManagedPort& port) { return port.now.name.empty(); };
  const auto planned = managed_ports(snapshot);
  if (std::ranges::none_of(planned, is_absent)) return;
  std::map<std::string, std::vector<ManagedPort>> by_cage;
  for (const ManagedPort& port : planned) by_cage[cage_of(database, port.name)].push_back(port);
  std::map<std::string, std::string> modes;
  for (const auto& [cage, ports] : by_cage) {
    if (snapshot.device().breakout.contains(cage) || std::ranges::none_of(ports, is_absent)) continue;
    if (const auto mode = mode_with_ports(snapshot, platform, cage, ports)) modes[cage] = *mode;
  }
  propose_breakouts(modes, settings);
}

bool is_member_in(const ConfigDb& database, const std::string& table, const std::string& port) {
  const ConfigEntries members = database.under(table + "|");
  return std::ranges::any_of(members, [&](const auto& each) { return each.first.ends_with("|" + port); });
}

std::string sonic_fec_name(Fec fec) {
  if (fec == Fec::none) return "none";
  return fec == Fec::rs ? "rs" : "fc";
}

// SONiC's own commands make this check. A value that is written past them is ignored, or stops the switch's agent.
void refuse_unsupported(const ConfigDb& database, const ManagedPort& port, const char* list, const std::string& value,
                        std::optional<Setting>& setting) {
  const std::string supported = database.state("PORT_TABLE|" + port.now.name, list).value_or("");
  if (setting && !supported.empty() && std::ranges::count(split(supported, ','), value) == 0)
    setting->obstacle = fmt::format("the port's {} are {}", replace_all(list, "_", " "), supported);
}

// The highest speed that the release's YANG model allows. A platform that comes with faster ports does not keep to it.
std::uint64_t highest_megabits(const ConfigDb& database) {
  std::uint64_t highest = 0;
  for (const auto& [release, megabits] :
       {std::pair(202012U, 100'000U), {202106U, 400'000U}, {202205U, 800'000U}, {202511U, 1'600'000U}}) {
    if (database.release() >= release) highest = megabits;
  }
  for (const auto& [key, fields] : database.under("PORT|"))
    highest = std::max(highest, parse_number<std::uint64_t>(database.field(key, "speed").value_or("")).value_or(0));
  return highest;
}

// Without an address, a port is routed only if it is told to use its link-local one.
Setting link_local_setting(const ConfigDb& database, const ManagedPort& port) {
  const std::string key = "INTERFACE|" + port.now.name;
  const char* field = "ipv6_use_link_local_only";
  const bool is_on = database.field(key, field) == "enable";
  Setting setting = database.write({"link_local", is_on ? "on" : "off", "on", is_on, SettingStep::addresses},
                                   {{key, {{field, "enable"}}}});
  if (database.release() < kFirstWithLinkLocalPorts) setting.obstacle = "BGP unnumbered needs SONiC 202205 or later";
  return setting;
}

void add_sonic_port(const Snapshot& snapshot, const ConfigDb& database, const ManagedPort& port,
                    std::vector<Setting>& settings) {
  const Inventory& inventory = snapshot.inventory();
  const std::string key = "PORT|" + port.now.name;
  PortSettings wants = port_settings_of(snapshot, port, database.field(key, "description").value_or(""));
  // Deleting a field would not undo the change, because the port would keep its last value. So if the field is new, the
  // undo writes the value that the port has now.
  const auto as_field = [&](std::optional<Setting>& setting, const char* field, const std::string& value,
                            const std::optional<std::string>& now) {
    if (!setting) return;
    setting = database.write(*setting, {{key, {{field, value}}}});
    if (now && !database.field(key, field)) setting->undo = database.write({}, {{key, {{field, *now}}}}).command;
  };
  const auto as_text = [&](std::optional<Setting>& setting, const char* field) {
    if (setting) as_field(setting, field, setting->to.value_or(""), setting->from);
  };
  const std::string fec = sonic_fec_name(inventory.plane_of(port.id).fec.value_or(Fec{}));
  const std::string speed = fmt::to_string(inventory.planned_speed(cable_of(port.id)).value_or(Speed{}).megabits);
  // A port without a link may report a FEC mode that differs from its configured one.
  if (wants.fec && port.now.state != LinkState::up) wants.fec->matches = database.field(key, "fec") == fec;
  as_field(wants.speed, "speed", speed,
           port.now.speed ? std::optional(fmt::to_string(port.now.speed->megabits)) : std::nullopt);
  as_field(wants.fec, "fec", fec, sonic_fec_name(port.now.fec.value_or(Fec::none)));
  as_text(wants.mtu, "mtu");
  as_text(wants.description, "description");
  as_text(wants.state, "admin_status");
  if (wants.speed && !wants.speed->matches && parse_number<std::uint64_t>(speed) > highest_megabits(database))
    wants.speed->obstacle = "this release of SONiC does not allow that speed";
  refuse_unsupported(database, port, "supported_speeds", speed, wants.speed);
  refuse_unsupported(database, port, "supported_fecs", fec, wants.fec);
  if (wants.mtu && inventory.plane_of(port.id).mtu > kLargestMtu)
    wants.mtu->obstacle = fmt::format("SONiC's largest MTU is {}", kLargestMtu);
  if (wants.mtu && is_member_in(database, "PORTCHANNEL_MEMBER", port.now.name))
    wants.mtu->obstacle = "the port takes its MTU from its port channel";
  if (wants.address) {
    wants.address = sonic_address(database, *wants.address, "INTERFACE|" + port.now.name);
  } else if (inventory.has_planned_session(cable_of(port.id))) {
    wants.address = link_local_setting(database, port);
  }
  if (wants.address && is_switched(database, port.now.name))
    wants.address->obstacle = "the port belongs to a VLAN or a port channel";
  for (Setting& setting : wants.all()) {
    if (!database.has(key)) setting.obstacle = "it is not a front-panel port";
    add_to_port(port, std::move(setting), settings);
  }
}

}  // namespace

bool is_switched(const ConfigDb& database, const std::string& port) {
  return is_member_in(database, "PORTCHANNEL_MEMBER", port) || is_member_in(database, "VLAN_MEMBER", port);
}

Setting sonic_address(const ConfigDb& database, const Setting& address, const std::string& interface) {
  const std::string key = fmt::format("{}|{}", interface, address.to.value_or(""));
  std::vector<std::string> others;
  for (const auto& [other, fields] : database.under(interface + "|")) {
    if (other != key && contains(other, ":") == contains(key, ":") && !address.matches) others.push_back(other);
  }
  return database.write(address, {{interface, {}}, {key, {}}}, others);
}

// The command has no -f on purpose. SONiC then refuses a port that other tables refer to, instead of deleting them. Its
// -y answers only the first question. It asks a second one if any table has no YANG model, and changes none of those.
void add_sonic_breakouts(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  const auto platform = json_of(snapshot.answers, "platform");
  for (const auto& [cage, mode] : snapshot.device().breakout) {
    const auto before = database.field("BREAKOUT_CFG|" + cage, "brkout_mode");
    const auto name = platform_mode(platform, cage, mode);
    const bool matches = name ? before == *name : before && offers(*before, mode);
    const std::string command = fmt::format("echo y | config interface breakout -y {} ", shell_quote(cage));
    Setting setting{cage + ".breakout",
                    before,
                    name ? *name : mode,
                    matches,
                    SettingStep::preparation,
                    command + shell_quote(name ? *name : mode),
                    command + shell_quote(before.value_or("")),
                    Persistence::config_db};
    if (!name) setting.obstacle = name.error().message;
    if (!before) setting.obstacle = "BREAKOUT_CFG does not list the port";
    const auto is_in_cage = [&, &first = cage](const std::string& port) {
      return port == first || cage_of(database, port) == first;
    };
    add_breakout(snapshot, is_in_cage, std::move(setting), settings);
  }
  propose_sonic_breakouts(snapshot, database, platform, settings);
}

void add_sonic_ports(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (!add_if_absent(snapshot, port, settings)) add_sonic_port(snapshot, database, port, settings);
  }
}

}  // namespace starctl::configure
