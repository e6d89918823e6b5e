#include "devices/sonic/sonic_configuration.h"

#include <nlohmann/json.hpp>

#include "core/escape.h"
#include "core/text.h"
#include "devices/linux/frr_settings.h"
#include "devices/parsing/captured_items.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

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

// The command has no -f on purpose. SONiC then refuses a port that other tables refer to, instead of deleting them.
void add_sonic_breakouts(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  for (const auto& [cage, mode] : snapshot.device().breakout) {
    const auto before = database.field("BREAKOUT_CFG|" + cage, "brkout_mode");
    const std::string command = fmt::format("config interface breakout -y {} ", shell_quote(cage));
    Setting setting{cage + ".breakout",
                    before,
                    mode,
                    before == mode || before.value_or("").starts_with(mode + "["),
                    SettingStep::preparation,
                    command + shell_quote(mode),
                    command + shell_quote(before.value_or("")),
                    Persistence::config_db};
    if (!before) setting.obstacle = "BREAKOUT_CFG does not list the port";
    const auto is_in_cage = [&, &name = cage](const std::string& port) {
      return port == name || cage_of(database, port) == name;
    };
    add_breakout(snapshot, is_in_cage, std::move(setting), settings);
  }
}

bool is_member_in(const ConfigDb& database, const std::string& table, const std::string& port) {
  const ConfigEntries members = database.under(table + "|");
  return std::ranges::any_of(members, [&](const auto& each) { return each.first.ends_with("|" + port); });
}

// Replaces the interface's other IPv4 addresses. starctl does not manage IPv6 addresses.
Setting sonic_address(const ConfigDb& database, const Setting& address, const std::string& interface) {
  const std::string key = fmt::format("{}|{}", interface, address.to.value_or(""));
  std::vector<std::string> others;
  for (const auto& [other, fields] : database.under(interface + "|")) {
    if (other != key && !contains(other, ":") && !address.matches) others.push_back(other);
  }
  return database.write(address, {{interface, {}}, {key, {}}}, others);
}

std::string sonic_fec_name(Fec fec) {
  if (fec == Fec::none) return "none";
  return fec == Fec::rs ? "rs" : "fc";
}

void add_sonic_port(const Snapshot& snapshot, const ConfigDb& database, const ManagedPort& port,
                    std::vector<Setting>& settings) {
  const std::string key = "PORT|" + port.now.name;
  PortSettings wants = port_settings_of(snapshot, port, database.field(key, "description").value_or(""));
  const auto as_field = [&](std::optional<Setting>& setting, const char* field, const std::string& value = "") {
    if (setting)
      setting = database.write(*setting, {{key, {{field, value.empty() ? setting->to.value_or("") : value}}}});
  };
  const std::string fec = sonic_fec_name(snapshot.inventory().plane_of(port.id).fec.value_or(Fec{}));
  // A port without a link may report a FEC mode that differs from its configured one.
  if (wants.fec && port.now.state != LinkState::up) wants.fec->matches = database.field(key, "fec") == fec;
  as_field(wants.speed, "speed",
           fmt::to_string(snapshot.inventory().planned_speed(cable_of(port.id)).value_or(Speed{}).megabits));
  as_field(wants.fec, "fec", fec);
  as_field(wants.mtu, "mtu");
  as_field(wants.description, "description");
  as_field(wants.state, "admin_status");
  // Deleting the field would not undo the change, because the port would keep its last value.
  for (const auto& [setting, field] : {std::pair(&wants.mtu, "mtu"), {&wants.state, "admin_status"}}) {
    if (setting->has_value() && !database.field(key, field))
      setting->value().undo = database.write({}, {{key, {{field, setting->value().from.value_or("")}}}}).command;
  }
  const bool is_in_channel = is_member_in(database, "PORTCHANNEL_MEMBER", port.now.name);
  if (wants.mtu && is_in_channel) wants.mtu->obstacle = "the port takes its MTU from its port channel";
  if (wants.address) {
    wants.address = sonic_address(database, *wants.address, "INTERFACE|" + port.now.name);
    if (is_in_channel || is_member_in(database, "VLAN_MEMBER", port.now.name))
      wants.address->obstacle = "the port belongs to a VLAN or a port channel";
  }
  for (Setting& setting : wants.all()) {
    if (!database.has(key)) setting.obstacle = "it is not a front-panel port";
    add_to_port(port, std::move(setting), settings);
  }
}

void add_sonic_loopback(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  const auto loopback = snapshot.device().loopback;
  if (!loopback) return;
  const std::string interface = "LOOPBACK_INTERFACE|Loopback0";
  const std::string address = to_string(InterfaceAddress{*loopback});
  Setting setting{"loopback.address", std::nullopt, address, database.has(fmt::format("{}|{}", interface, address)),
                  SettingStep::preparation};
  for (const auto& [key, fields] : database.under(interface + "|")) {
    if (!contains(key, ":")) setting.from = key.substr(interface.size() + 1);
  }
  if (snapshot.access.value_or(std::set<std::string>()).contains("Loopback0"))
    setting.obstacle = "it carries starctl's own login";
  settings.push_back(sonic_address(database, setting, interface));
}

// SONiC reads the ASN only when the BGP container starts, so the container is restarted.
Setting sonic_asn(const Snapshot& snapshot, const ConfigDb& database) {
  const std::string key = "DEVICE_METADATA|localhost";
  const std::string wanted = fmt::to_string(snapshot.device().asn.value_or(0));
  const auto before = database.field(key, "bgp_asn");
  Setting setting = database.write({"bgp.asn", before, wanted, before == wanted, SettingStep::preparation},
                                   {{key, {{"bgp_asn", wanted}}}});
  setting.command += " && systemctl restart bgp";
  setting.undo += " && systemctl restart bgp";
  return setting;
}

// STATE_DB lags behind FRR by up to 15 seconds, so it may still show a session whose neighbour has been removed.
bool has_sessions(const Snapshot& snapshot) {
  const bool is_frr_read = static_cast<bool>(output_of(snapshot.answers, "frr config"));
  const BgpInstance instance = instance_in(snapshot);
  const auto neighbours = instance.neighbours();
  const bool takes_any_peer = instance.after("bgp listen range ").has_value();
  const auto& sessions = port_table_of(snapshot.facts())->bgp.or_empty();
  return std::ranges::any_of(sessions, [&](const BgpSession& each) {
    const auto is_its_peer = [&](const std::string& neighbour) { return lowercase(neighbour) == each.peer; };
    return each.is_up() && (!is_frr_read || takes_any_peer || std::ranges::any_of(neighbours, is_its_peer));
  });
}

std::string sonic_bgp_obstacle(const Snapshot& snapshot, const ConfigDb& database, const Setting& asn) {
  if (!asn.matches && has_sessions(snapshot))
    return fmt::format("it has sessions as AS {}, and changing the ASN would drop them", asn.from.value_or("unknown"));
  if (!snapshot.device().loopback && database.under("LOOPBACK_INTERFACE|Loopback0|").empty())
    return "SONiC needs an address on Loopback0 for BGP: set the switch's `loopback` in the inventory";
  return bgp_obstacle(snapshot);
}

void add_sonic_bgp(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings) {
  std::vector<Setting> own = {sonic_asn(snapshot, database)};
  for (const PlannedPeer& peer : planned_peers(snapshot)) {
    const std::string key = "BGP_NEIGHBOR|" + peer.id();
    const std::string wanted = fmt::to_string(peer.asn.value_or(0));
    const auto before = database.field(key, "asn");
    const auto text = [&](const std::string& as) { return fmt::format("{} AS {}", peer.id(), as); };
    Setting setting = database.write({"bgp_peer", before ? std::optional(text(*before)) : std::nullopt, text(wanted),
                                      before == wanted || (before && !peer.asn), SettingStep::routing},
                                     {{key,
                                       {{"admin_status", "up"},
                                        {"asn", wanted},
                                        {"holdtime", "10"},
                                        {"keepalive", "3"},
                                        {"local_addr", to_string(peer.own.value_or(IpAddress()))},
                                        {"name", peer.name},
                                        {"nhopself", "0"},
                                        {"rrclient", "0"}}}});
    if (before) setting.obstacle = "SONiC does not change the AS of a peer that exists: remove the peer first";
    if (!peer.asn) setting.obstacle = fmt::format("the inventory has no `asn` for {}", peer.name);
    add_to_port(peer.port, std::move(setting), own);
  }
  add_announcements(snapshot, Persistence::boot_script, own);
  const std::string obstacle = sonic_bgp_obstacle(snapshot, database, own.front());
  for (Setting& setting : own) {
    if (!obstacle.empty()) setting.obstacle = obstacle;
    settings.push_back(std::move(setting));
  }
}

void report_seed(const Snapshot& snapshot, DevicePlan& plan) {
  const std::string& seed = port_table_of(snapshot.facts())->hash_seed.or_empty();
  plan.notes.push_back(fmt::format("SONiC's hash seed is {}, and is left alone", seed));
  if (shares_hash_seed(snapshot))
    plan.settings.push_back({.name = "ecmp.hash_seed",
                             .from = seed,
                             .to = "different from the next tier's",
                             .step = SettingStep::routing,
                             .obstacle = "SONiC derives it from the switch's `type` in DEVICE_METADATA"});
}

std::string sonic_setting_steps(const Snapshot& snapshot) { return ConfigDb::steps() + frr_steps(snapshot); }

void add_sonic_settings(const Snapshot& snapshot, DevicePlan& plan) {
  const auto database = ConfigDb::of(snapshot);
  if (!database) {
    plan.unread = database.error();
    return;
  }
  add_sonic_breakouts(snapshot, *database, plan.settings);
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (!add_if_absent(snapshot, port, plan.settings)) add_sonic_port(snapshot, *database, port, plan.settings);
  }
  add_sonic_queues(snapshot, *database, plan.settings);
  add_sonic_loopback(snapshot, *database, plan.settings);
  if (snapshot.device().asn) {
    if (database->drives_bgp()) {
      add_sonic_bgp(snapshot, *database, plan.settings);
    } else {
      add_frr(snapshot, std::nullopt, plan.settings);
    }
    report_seed(snapshot, plan);
  }
  const std::string unknown = database->why_unknown();
  if (unknown.empty()) return;
  if (!plan.due().empty()) plan.unknown_system = unknown;
  for (Setting& setting : plan.settings) setting.obstacle = unknown;
}

PresentValueReader sonic_values(const Snapshot& snapshot) {
  return with_frr_values([database = ConfigDb::of(snapshot)](const RollbackState& state, const Setting& made) {
    return database ? present_in_config_db(state, *database, made) : std::nullopt;
  });
}

std::vector<std::string> sonic_save_commands(const std::vector<Setting>& settings) {
  auto commands = frr_save_commands(settings);
  if (any_kept_by(settings, Persistence::config_db)) commands.emplace_back("config save -y");
  return commands;
}

FilesByName sonic_files(const Device& device, const std::vector<Setting>& settings) {
  auto files = frr_files(device, settings);
  if (!any_kept_by(settings, Persistence::config_db)) return files;
  auto tables = nlohmann::json::object();
  for (const Setting& each : settings) {
    if (!each.obstacle.empty()) continue;
    for (const auto& [key, fields] : each.entries) {
      auto& entry = tables[key.substr(0, key.find('|'))][key.substr(key.find('|') + 1)];
      if (entry.is_null()) entry = nlohmann::json::object();
      for (const auto& [name, value] : fields) entry[name] = value;
    }
  }
  files["config_db.json"] = tables.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  return files;
}

}  // namespace

const SwitchConfiguration& sonic_configuration() {
  // SONiC generates FRR's configuration again whenever bgp.service starts.
  static const SwitchConfiguration configuration{sonic_setting_steps, add_sonic_settings, sonic_values,
                                                 sonic_save_commands, {"bgp.service"},    sonic_files};
  return configuration;
}

}  // namespace starctl::configure
