#include "configure/sonic_settings.h"

#include "configure/bgp_settings.h"
#include "configure/port_settings.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/parsing/captured_items.h"

namespace starctl::configure {
namespace {

// A port is numbered by its first lane, and so lies in the last cage that starts at or before it.
std::string cage_of(const ConfigDb& database, const std::string& port) {
  std::string found;
  for (const auto& [key, fields] : port.starts_with("Ethernet") ? database.under("BREAKOUT_CFG|") : ConfigEntries()) {
    const std::string cage = key.substr(key.find('|') + 1);
    if (!natural_less(port, cage) && natural_less(found, cage)) found = cage;
  }
  return found;
}

// Without -f, SONiC refuses a port that other tables name, where it would otherwise empty them.
void add_sonic_breakouts(const Subject& subject, const ConfigDb& database, std::vector<Setting>& settings) {
  for (const auto& [cage, mode] : subject.device().breakout) {
    const auto before = database.field("BREAKOUT_CFG|" + cage, "brkout_mode");
    const std::string command = fmt::format("config interface breakout -y {} ", shell_quote(cage));
    Setting setting{cage + ".breakout",
                    before,
                    mode,
                    before == mode || before.value_or("").starts_with(mode + "["),
                    SettingStep::preparation,
                    command + shell_quote(mode),
                    command + shell_quote(before.value_or("")),
                    Keeper::config_db};
    if (!before) setting.obstacle = "BREAKOUT_CFG does not list the port";
    const auto is_in_cage = [&, &name = cage](const std::string& port) {
      return port == name || cage_of(database, port) == name;
    };
    add_on_cage(subject, is_in_cage, std::move(setting), settings);
  }
}

bool is_member_in(const ConfigDb& database, const std::string& table, const std::string& port) {
  const ConfigEntries members = database.under(table + "|");
  return std::any_of(members.begin(), members.end(),
                     [&](const auto& each) { return each.first.ends_with("|" + port); });
}

// IPv6 addresses are not starctl's.
Setting sonic_address(const ConfigDb& database, const Setting& address, const std::string& interface) {
  const std::string key = fmt::format("{}|{}", interface, address.to.value_or(""));
  std::vector<std::string> others;
  for (const auto& [other, fields] : database.under(interface + "|")) {
    if (other != key && !contains(other, ":") && !address.holds) others.push_back(other);
  }
  return database.write(address, {{interface, {}}, {key, {}}}, others);
}

void add_sonic_port(const Subject& subject, const ConfigDb& database, const ManagedPort& port,
                    std::vector<Setting>& settings) {
  const std::string key = "PORT|" + port.now.name;
  PortWants wants = wants_of(subject, port, database.field(key, "description").value_or(""));
  const auto as_field = [&](std::optional<Setting>& setting, const char* field, const std::string& value = "") {
    if (setting)
      setting = database.write(*setting, {{key, {{field, value.empty() ? setting->to.value_or("") : value}}}});
  };
  const std::string fec = sonic_name(subject.inventory().plane_of(port.id).fec.value_or(Fec{}));
  // A port without a link may show another FEC than it is set to.
  if (wants.fec && port.now.state != LinkState::up) wants.fec->holds = database.field(key, "fec") == fec;
  as_field(wants.speed, "speed",
           fmt::to_string(subject.inventory().planned_speed(cable_of(port.id)).value_or(Speed{}).megabits));
  as_field(wants.fec, "fec", fec);
  as_field(wants.mtu, "mtu");
  as_field(wants.description, "description");
  as_field(wants.state, "admin_status");
  // A missing field is no way back: the port would keep the last value that it was given.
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
    if (!database.has(key)) setting.obstacle = "it is no front-panel port";
    add_on(port, std::move(setting), settings);
  }
}

void add_sonic_loopback(const Subject& subject, const ConfigDb& database, std::vector<Setting>& settings) {
  const auto loopback = subject.device().loopback;
  if (!loopback) return;
  const std::string interface = "LOOPBACK_INTERFACE|Loopback0";
  const std::string address = to_string(InterfaceAddress{*loopback});
  Setting setting{"loopback.address", std::nullopt, address, database.has(fmt::format("{}|{}", interface, address)),
                  SettingStep::preparation};
  for (const auto& [key, fields] : database.under(interface + "|")) {
    if (!contains(key, ":")) setting.from = key.substr(interface.size() + 1);
  }
  if (subject.access.value_or(std::set<std::string>()).contains("Loopback0"))
    setting.obstacle = "it carries starctl's own login";
  settings.push_back(sonic_address(database, setting, interface));
}

// FRR's configuration is made from this when its container starts.
Setting sonic_asn(const Subject& subject, const ConfigDb& database) {
  const std::string key = "DEVICE_METADATA|localhost";
  const std::string wanted = fmt::to_string(subject.device().asn.value_or(0));
  const auto before = database.field(key, "bgp_asn");
  Setting setting = database.write({"bgp.asn", before, wanted, before == wanted, SettingStep::preparation},
                                   {{key, {{"bgp_asn", wanted}}}});
  setting.command += " && systemctl restart bgp";
  setting.undo += " && systemctl restart bgp";
  return setting;
}

// STATE_DB lags behind FRR by up to 15 seconds, so it may still show a session whose neighbour has been removed.
bool has_sessions(const Subject& subject) {
  const bool is_frr_read = static_cast<bool>(output_of(subject.answers, "frr config"));
  const BgpInstance instance = instance_in(subject);
  const auto neighbours = instance.neighbours();
  const bool takes_any_peer = instance.after("bgp listen range ").has_value();
  const auto& sessions = port_table_of(subject.facts())->bgp.or_empty();
  return std::any_of(sessions.begin(), sessions.end(), [&](const BgpSession& each) {
    const auto is_its_peer = [&](const std::string& neighbour) { return lowercase(neighbour) == each.peer; };
    return each.is_up() &&
           (!is_frr_read || takes_any_peer || std::any_of(neighbours.begin(), neighbours.end(), is_its_peer));
  });
}

std::string sonic_bgp_obstacle(const Subject& subject, const ConfigDb& database, const Setting& asn) {
  if (!asn.holds && has_sessions(subject))
    return fmt::format("it has sessions as AS {}, which a new number would end", asn.from.value_or("unknown"));
  if (!subject.device().loopback && database.under("LOOPBACK_INTERFACE|Loopback0|").empty())
    return "SONiC starts no session without an address on Loopback0: give the switch a `loopback`";
  return bgp_obstacle(subject);
}

void add_sonic_bgp(const Subject& subject, const ConfigDb& database, std::vector<Setting>& settings) {
  std::vector<Setting> own = {sonic_asn(subject, database)};
  for (const PlannedPeer& peer : planned_peers(subject)) {
    const std::string key = "BGP_NEIGHBOR|" + to_string(peer.address);
    const std::string wanted = fmt::to_string(peer.asn.value_or(0));
    const auto before = database.field(key, "asn");
    const auto text = [&](const std::string& as) { return fmt::format("{} AS {}", to_string(peer.address), as); };
    Setting setting = database.write({"bgp_peer", before ? std::optional(text(*before)) : std::nullopt, text(wanted),
                                      before == wanted || (before && !peer.asn), SettingStep::routing},
                                     {{key,
                                       {{"admin_status", "up"},
                                        {"asn", wanted},
                                        {"holdtime", "10"},
                                        {"keepalive", "3"},
                                        {"local_addr", to_string(peer.own)},
                                        {"name", peer.name},
                                        {"nhopself", "0"},
                                        {"rrclient", "0"}}}});
    if (before) setting.obstacle = "SONiC does not change the AS of a peer that exists: remove the peer first";
    if (!peer.asn) setting.obstacle = fmt::format("the inventory gives {} no asn", peer.name);
    add_on(peer.port, std::move(setting), own);
  }
  add_announcements(subject, Keeper::boot_script, own);
  const std::string obstacle = sonic_bgp_obstacle(subject, database, own.front());
  for (Setting& setting : own) {
    if (!obstacle.empty()) setting.obstacle = obstacle;
    settings.push_back(std::move(setting));
  }
}

void report_seed(const Subject& subject, DevicePlan& plan) {
  const std::string& seed = port_table_of(subject.facts())->hash_seed.or_empty();
  plan.notes.push_back(fmt::format("SONiC's hash seed is {}, and is left alone", seed));
  if (shares_its_seed(subject))
    plan.settings.push_back({.name = "ecmp.hash_seed",
                             .from = seed,
                             .to = "another than the next tier's",
                             .step = SettingStep::routing,
                             .obstacle = "SONiC derives it from the switch's `type` in DEVICE_METADATA"});
}

}  // namespace

void add_sonic(const Subject& subject, DevicePlan& plan) {
  const auto database = ConfigDb::of(subject);
  if (!database) {
    plan.unread = database.error();
    return;
  }
  add_sonic_breakouts(subject, *database, plan.settings);
  for (const ManagedPort& port : managed_ports(subject)) {
    if (!add_if_absent(subject, port, plan.settings)) add_sonic_port(subject, *database, port, plan.settings);
  }
  add_sonic_queues(subject, *database, plan.settings);
  add_sonic_loopback(subject, *database, plan.settings);
  if (subject.device().asn) {
    database->drives_bgp() ? add_sonic_bgp(subject, *database, plan.settings) : add_frr(subject, plan.settings);
    report_seed(subject, plan);
  }
  const std::string unknown = database->why_unknown();
  if (unknown.empty()) return;
  if (!plan.due().empty()) plan.unknown_system = unknown;
  for (Setting& setting : plan.settings) setting.obstacle = unknown;
}

}  // namespace starctl::configure
