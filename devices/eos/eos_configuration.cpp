#include "devices/eos/eos_configuration.h"

#include "devices/eos/eos_commit.h"
#include "devices/parsing/value_text.h"
#include "devices/settings/hostname.h"
#include "devices/switches/port_values.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

constexpr std::uint32_t kEosRoutedMtu = 1500;
constexpr Speed kSlowestOnEightLanes{400'000};
constexpr unsigned kMostLanes = 8;

// EOS names a port after its cage and its first lane: Ethernet3/5 starts at the fifth lane of cage 3.
std::string eos_cage_of(const std::string& port) { return dir_part(port); }
unsigned first_lane_of(const std::string& port) { return parse_number<unsigned>(base_name(port)).value_or(1); }

std::string eos_cage_named(const EosSwitch& own, const std::string& name) {
  return own.config.find(fmt::format("interface {}/1", name)) != nullptr ? name + "/" : eos_cage_of(name);
}

// The first lanes of the cage's ports, on the switch and in the cable sheet.
std::set<unsigned> lanes_in_use(const EosSwitch& own, const std::string& cage) {
  std::set<unsigned> lanes;
  for (const LinkPort& port : port_table_of(own.snapshot.facts())->ports) {
    if (eos_cage_of(port.name) == cage) lanes.insert(first_lane_of(port.name));
  }
  for (const PortId port : own.snapshot.inventory().ports_of(own.snapshot.id)) {
    const std::string& name = own.snapshot.inventory()[port].name;
    if (name.starts_with("Et") &&
        eos_cage_of(name).substr(std::min(name.find_first_of("0123456789"), eos_cage_of(name).size())) ==
            text_after(cage, "Ethernet"))
      lanes.insert(first_lane_of(name));
  }
  return lanes;
}

unsigned lanes_of_each_leg(const EosSwitch& own, const std::string& cage, const Breakout& mode) {
  const auto in_use = lanes_in_use(own, cage);
  const bool has_eight = mode.legs == kMostLanes || (!in_use.empty() && *in_use.rbegin() > kMostLanes / 2) ||
                         Speed{mode.speed.value_or(Speed{}).megabits * mode.legs} >= kSlowestOnEightLanes;
  return (has_eight ? kMostLanes : kMostLanes / 2) / mode.legs;
}

// From 50G on, a speed is followed by its number of lanes, of at least 25G each.
std::string speed_statement(Speed speed, unsigned lanes) {
  const std::uint64_t gigabits = speed.megabits / 1000;
  if (gigabits < 50) return fmt::format("speed {}g", gigabits);
  return fmt::format("speed {}g-{}", gigabits, std::min<std::uint64_t>(lanes, gigabits / (gigabits > 100 ? 50 : 25)));
}

std::optional<Breakout> planned_breakout(const EosSwitch& own, const std::string& cage) {
  for (const auto& [name, text] : own.snapshot.device().breakout) {
    if (const auto mode = parse_breakout(text); mode && eos_cage_named(own, name) == cage) return mode;
  }
  return std::nullopt;
}

// A port has the lanes up to the next port of its cage.
std::string port_speed_statement(const EosSwitch& own, const std::string& port, Speed speed) {
  const std::string cage = eos_cage_of(port);
  if (cage.empty()) return speed_statement(speed, kMostLanes);
  if (const auto mode = planned_breakout(own, cage)) return speed_statement(speed, lanes_of_each_leg(own, cage, *mode));
  const auto in_use = lanes_in_use(own, cage);
  const auto next = in_use.upper_bound(first_lane_of(port));
  if (next != in_use.end()) return speed_statement(speed, *next - first_lane_of(port));
  return speed_statement(speed, in_use.size() > 1 ? *in_use.rbegin() - *std::next(in_use.rbegin()) : kMostLanes);
}

// Why the port cannot be routed in the default VRF, or "".
std::string eos_membership(const EosSection& port) {
  if (port.after("channel-group")) return "the port belongs to a port channel";
  if (const auto vrf = port.after("vrf")) return "the port belongs to the VRF " + *vrf;
  const bool has_vlans =
      port.after("switchport access") || port.after("switchport mode") || port.after("switchport trunk");
  return has_vlans && port.find("no switchport") == nullptr ? "the port belongs to a VLAN" : "";
}

// Why the cage cannot be split so, or "": a port that is in use may lose its first lane to another.
std::string split_obstacle(const EosSwitch& own, const std::string& cage, unsigned lanes_of_a_leg) {
  for (const LinkPort& port : port_table_of(own.snapshot.facts())->ports) {
    if (eos_cage_of(port.name) != cage || (first_lane_of(port.name) - 1) % lanes_of_a_leg == 0) continue;
    const EosSection& now = own.config["interface " + port.name];
    if (now.after("ip address") || now.after("ipv6") || !eos_membership(now).empty())
      return fmt::format("it would remove {}: reset that interface first", port.name);
  }
  return "";
}

// Why the port cannot get its speed, or "". A higher speed may need faster lanes, or the lanes of a port that is not in
// the plan. Only a breakout says which.
std::string speed_obstacle(const EosSwitch& own, const ManagedPort& port, Speed planned) {
  const std::string cage = eos_cage_of(port.now.name);
  if (cage.empty() || port.now.speed.value_or(planned) >= planned) return "";
  if (const auto mode = planned_breakout(own, cage))
    return split_obstacle(own, cage, lanes_of_each_leg(own, cage, *mode));
  const auto is_in_cage = [&](const LinkPort& each) { return eos_cage_of(each.name) == cage; };
  const bool has_other_ports = std::ranges::count_if(port_table_of(own.snapshot.facts())->ports, is_in_cage) >
                               std::ranges::count_if(managed_ports(own.snapshot), is_in_cage, &ManagedPort::now);
  return has_other_ports ? "its cage is split: give the switch a `breakout`, such as 1x" + to_string(planned) : "";
}

// EOS has no breakout mode. A cage is split by giving its ports a speed that needs fewer lanes.
Setting eos_breakout(const EosSwitch& own, const std::string& cage, const std::string& text) {
  Setting setting{.to = text, .step = SettingStep::preparation};
  const auto mode = parse_breakout(text);
  if (!mode || !mode->speed) setting.obstacle = "write the mode as 2x400G";
  if (cage.empty() || own.config.find(fmt::format("interface {}1", cage)) == nullptr)
    setting.obstacle = "the device has no such cage: name it as EOS does, as in Ethernet1/1";
  if (!mode || !mode->speed || !setting.obstacle.empty()) return setting;
  const unsigned lanes = lanes_of_each_leg(own, cage, *mode);
  const std::string statement = speed_statement(*mode->speed, lanes);
  const PortTable& table = *port_table_of(own.snapshot.facts());
  setting.matches = true;
  for (unsigned leg = 0; leg < mode->legs; ++leg) {
    const std::string port = fmt::format("{}{}", cage, 1 + leg * lanes);
    const LinkPort* now = table.find(port);
    const Setting own_part = eos_statement({}, own.config, "interface " + port, "speed", statement);
    setting.matches = setting.matches && now != nullptr &&
                      (now->speed == mode->speed || own.config["interface " + port].find(statement) != nullptr);
    setting.command += own_part.command;
    setting.undo.insert(0, own_part.undo);
  }
  const auto ports =
      std::ranges::count_if(table.ports, [&](const LinkPort& each) { return eos_cage_of(each.name) == cage; });
  const LinkPort* first = table.find(cage + "1");
  setting.from = fmt::format("{}x{}", ports, first != nullptr && first->speed ? to_string(*first->speed) : "");
  setting.keeper = Persistence::commit;
  if (!setting.matches) setting.obstacle = split_obstacle(own, cage, lanes);
  return setting;
}

void add_eos_breakouts(const EosSwitch& own, std::vector<Setting>& settings) {
  for (const auto& [name, mode] : own.snapshot.device().breakout) {
    const std::string cage = eos_cage_named(own, name);
    Setting setting = eos_breakout(own, cage, mode);
    setting.name = name + ".breakout";
    add_breakout(
        own.snapshot, [&](const std::string& port) { return !cage.empty() && eos_cage_of(port) == cage; },
        std::move(setting), settings);
  }
}

std::string fec_statement(Fec fec) {
  if (fec == Fec::none) return "no error-correction encoding";
  return fec == Fec::rs ? "error-correction encoding reed-solomon" : "error-correction encoding fire-code";
}

// A switched port shows its layer 2 MTU, of 9214 or more. That falls to 1500 as soon as the port is routed.
void use_routed_mtu(const EosSwitch& own, const ManagedPort& port, Setting& mtu) {
  const auto stated =
      own.interface(port).after("mtu").value_or(own.config["interface defaults"].after("mtu").value_or(""));
  const std::uint32_t routed = parse_number<std::uint32_t>(stated).value_or(kEosRoutedMtu);
  mtu.from = fmt::to_string(routed);
  mtu.matches = routed >= own.snapshot.inventory().plane_of(port.id).mtu;
}

std::vector<Setting> eos_link_settings(const EosSwitch& own, const ManagedPort& port, PortSettings& wants) {
  const EosSection& now = own.interface(port);
  const std::string mode = "interface " + port.now.name;
  const auto fec = now.find(fec_statement(Fec::none)) != nullptr
                       ? Fec::none
                       : fec_named(now.after("error-correction encoding").value_or(""));
  const auto speed = eos_speed_in(now.after("speed").value_or(""));
  // A port without a link shows the speed that it would have.
  use_configured_link(own.snapshot, port, speed ? speed : port.now.speed, fec, wants);
  std::vector<Setting> settings;
  const auto add = [&](const std::optional<Setting>& setting, const char* keyword, const std::string& statement) {
    if (setting) settings.push_back(eos_statement(*setting, own.config, mode, keyword, statement));
  };
  const Speed planned = own.snapshot.inventory().planned_speed(cable_of(port.id)).value_or(Speed{});
  if (wants.speed && wants.speed->obstacle.empty()) wants.speed->obstacle = speed_obstacle(own, port, planned);
  add(wants.speed, "speed", port_speed_statement(own, port.now.name, planned));
  if (wants.fec) {
    // A port may allow several encodings, so the old ones go first.
    std::vector<EosSection> undo = {{"default error-correction encoding"}};
    for (const EosSection& line : now.lines) {
      if (contains(line.text, "error-correction encoding") && !line.text.starts_with("description"))
        undo.push_back(line);
    }
    const std::string wanted = fec_statement(own.snapshot.inventory().plane_of(port.id).fec.value_or(Fec{}));
    settings.push_back(eos_setting(*wants.fec, mode, {undo.front(), {wanted}}, undo));
  }
  add(wants.mtu, "mtu", "mtu " + wants.mtu.value_or(Setting{}).to.value_or(""));
  add(wants.description, "description", "description " + wants.description.value_or(Setting{}).to.value_or(""));
  add(wants.state, "shutdown", "no shutdown");
  return settings;
}

// An IPv4 address replaces the port's primary one. An IPv6 address is added to the others.
Setting eos_address(const EosSwitch& own, const ManagedPort& port, Setting setting) {
  const std::string mode = "interface " + port.now.name;
  const bool is_ipv6 = contains(setting.to.value_or(""), ":");
  const std::string statement = fmt::format("{} address {}", is_ipv6 ? "ipv6" : "ip", setting.to.value_or(""));
  if (port.now.state != LinkState::up && own.interface(port).find(statement) != nullptr) setting.matches = true;
  return is_ipv6 ? eos_setting(setting, mode, {{statement}}, {{"no " + statement}})
                 : eos_statement(setting, own.config, mode, "ip address", statement);
}

void add_eos_port(const EosSwitch& own, const ManagedPort& port, std::vector<Setting>& settings) {
  const EosSection& now = own.interface(port);
  const std::string mode = "interface " + port.now.name;
  PortSettings wants = api_port_settings(own.snapshot, port, now.after("description").value_or(""));
  const bool was_routed = now.find("no switchport") != nullptr;
  const std::string membership = eos_membership(now);
  std::vector<Setting> routing;
  if (is_routed(own.snapshot, port))
    routing.push_back(eos_setting({"routed", was_routed ? "yes" : "no", "yes", was_routed}, mode, {{"no switchport"}},
                                  {{"switchport"}}));
  if (wants.mtu && !was_routed && !routing.empty() && membership.empty()) use_routed_mtu(own, port, *wants.mtu);
  if (wants.mtu && !was_routed && (routing.empty() || !membership.empty()))
    wants.mtu->obstacle = "the port is not routed";
  if (wants.address) routing.push_back(eos_address(own, port, *wants.address));
  if (is_unnumbered(own.snapshot, port)) {
    const bool has_ipv6 = now.find("ipv6 enable") != nullptr || now.after("ipv6 address");
    routing.push_back(eos_statement({"link_local", has_ipv6 ? "on" : "off", "on", has_ipv6, SettingStep::addresses},
                                    own.config, mode, "ipv6 enable", "ipv6 enable"));
  }
  for (Setting& setting : routing) {
    if (!membership.empty()) setting.obstacle = membership;
  }
  std::ranges::move(eos_link_settings(own, port, wants), std::back_inserter(routing));
  for (Setting& setting : routing) {
    if (!port.now.name.starts_with("Ethernet")) setting.obstacle = "it is not a front-panel port";
    add_to_port(port, std::move(setting), settings);
  }
}

void add_eos_hostname(const EosSwitch& own, std::vector<Setting>& settings) {
  const std::string before = own.config.after("hostname").value_or("localhost");
  if (const auto name = planned_hostname(own.snapshot.device()); name && before == "localhost")
    settings.push_back(eos_statement({"hostname", before, name, before == name, SettingStep::preparation}, own.config,
                                     "", "hostname", "hostname " + *name));
}

std::string eos_setting_steps(const Snapshot& /*snapshot*/) { return ""; }

void add_eos_settings(const Snapshot& snapshot, DevicePlan& plan) {
  const EosSection config = parse_running_config(snapshot.answer(kConfigurationItem));
  const EosSwitch own{snapshot, config};
  const auto ports = switch_ports(snapshot);
  add_eos_hostname(own, plan.settings);
  add_eos_breakouts(own, plan.settings);
  add_eos_forwarding(own, ports, plan.settings);  // before the addresses, so that it is undone after them
  for (const ManagedPort& port : ports) {
    if (!add_if_absent(snapshot, port, plan.settings)) add_eos_port(own, port, plan.settings);
  }
  add_eos_queues(own, ports, plan.settings);
  add_eos_routing(own, plan.settings);
  if (snapshot.device().asn && !port_table_of(snapshot.facts())->hash_seed)
    plan.notes.emplace_back("the switch does not show an ECMP hash seed, so none is set");
}

PresentValueReader eos_values(const Snapshot& snapshot) {
  const std::string config = snapshot.answer(kConfigurationItem);
  return present_values_in(config.empty() ? nullptr : std::make_shared<EosCopy>(config));
}

void merge_lines(const EosSection& from, EosSection& into) {
  for (const EosSection& line : from.lines) merge_lines(line, into.add(line.text));
}

FilesByName eos_files(const Device& /*device*/, const std::vector<Setting>& settings) {
  EosSection all;
  for (const Setting& each : settings) {
    if (each.obstacle.empty()) merge_lines(parse_eos_lines(each.command), all);
  }
  return all.lines.empty() ? FilesByName() : FilesByName{{"eos.cfg", eos_text(all)}};
}

}  // namespace

Setting eos_setting(Setting setting, const std::string& mode, const std::vector<EosSection>& command,
                    const std::vector<EosSection>& undo) {
  const auto text_in_mode = [&](const std::vector<EosSection>& lines) {
    return eos_text(mode.empty() ? EosSection{"", lines} : EosSection{"", {EosSection{mode, lines}}});
  };
  setting.command = text_in_mode(command);
  setting.undo = text_in_mode(undo);
  setting.keeper = Persistence::commit;
  return setting;
}

Setting eos_statement(Setting setting, const EosSection& config, const std::string& mode, const std::string& keyword,
                      const std::string& statement) {
  const auto before = (mode.empty() ? config : config[mode]).starting(keyword);
  return eos_setting(std::move(setting), mode, {{statement}},
                     {{before.empty() ? "default " + keyword : before.front()->text}});
}

const SwitchConfiguration& eos_configuration() {
  static const SwitchConfiguration configuration{eos_setting_steps, add_eos_settings, eos_values, nullptr, {},
                                                 eos_files,         &eos_commit()};
  return configuration;
}

}  // namespace starctl::configure
