#include "devices/cumulus/cumulus_configuration.h"

#include <bit>

#include "devices/cumulus/nvue.h"
#include "devices/cumulus/nvue_commit.h"
#include "devices/parsing/value_text.h"
#include "devices/settings/hostname.h"
#include "devices/switches/port_values.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

using CumulusRelease = std::pair<std::uint64_t, std::uint64_t>;
constexpr CumulusRelease kOldestCumulus{5, 9};
constexpr CumulusRelease kCumulusWithNewerWords{5, 15};
constexpr std::uint64_t kNvueRocePriority = 3;
constexpr unsigned kCodesPerPriority = 8;

CumulusRelease cumulus_release(const Snapshot& snapshot) {
  const auto number = text_after(snapshot.facts().switch_hardware.or_empty().software, "Cumulus Linux ");
  return {leading_count(number).value_or(0), leading_count(text_after(number, ".")).value_or(0)};
}

// Returns a patch of a set, such as a port's state or its breakout, that leaves only this member in it.
nlohmann::json only_member(const NvueSwitch& own, const NvuePath& set, const std::string& member) {
  auto members = nlohmann::json::object();
  for (const auto& key : own.tree.keys_at(set)) members[key] = nullptr;
  members[member] = nlohmann::json::object();
  return nvue_patch(set, members);
}

// The factory configuration sets the name, so the switch takes none from DHCP.
void add_nvue_hostname(const NvueSwitch& own, std::vector<Setting>& settings) {
  const NvuePath path = {"system", "hostname"};
  const auto before = own.tree.text_at(path);
  if (const auto name = planned_hostname(own.snapshot.device()); name && before == "cumulus")
    settings.push_back(
        own.tree.write({"hostname", before, name, before == name, SettingStep::preparation}, nvue_patch(path, *name)));
}

void add_nvue_breakouts(const NvueSwitch& own, std::vector<Setting>& settings) {
  for (const auto& [first_port, mode] : own.snapshot.device().breakout) {
    const std::string cage = nvue_cage_of(first_port);
    const NvuePath path = {"interface", cage, "link", "breakout"};
    const auto parsed = parse_breakout(mode);
    const std::string wanted = parsed ? fmt::format("{}x", parsed->legs) : mode;
    const auto present = own.tree.keys_at(path);
    const std::string before = present.empty() ? "1x" : present.front();
    auto patch = only_member(own, path, wanted);
    patch["interface"][cage]["type"] = "swp";
    Setting setting =
        own.tree.write({first_port + ".breakout", before, wanted, before == wanted, SettingStep::preparation}, patch,
                       {{"interface", cage}});
    const auto is_in_cage = [&](const std::string& port) { return port == cage || port.starts_with(cage + "s"); };
    for (const auto& name : own.tree.keys_at({"interface"})) {
      const bool is_in_use = own.tree.has(own.addresses_of(name, Family::ipv4)) ||
                             own.tree.has(own.addresses_of(name, Family::ipv6)) ||
                             own.tree.has({"interface", name, "bridge"});
      if (is_in_cage(name) && (is_in_use || name != cage))
        setting.obstacle = fmt::format("it would remove {}: unset that interface first", name);
    }
    if (std::ranges::none_of(port_table_of(own.snapshot.facts())->ports, is_in_cage, &LinkPort::name) &&
        present.empty())
      setting.obstacle = "the device has no such port";
    if (!parsed && mode != "disabled") setting.obstacle = "write the mode as 2x400G, or as `disabled`";
    if (setting.matches) setting.obstacle.clear();
    add_breakout(own.snapshot, is_in_cage, std::move(setting), settings);
  }
}

// swp1s2 is the third leg of swp1, so that cage needs at least four.
void propose_nvue_breakouts(const Snapshot& snapshot, const std::vector<ManagedPort>& ports,
                            std::vector<Setting>& settings) {
  std::map<std::string, std::string> modes;
  for (const ManagedPort& port : ports) {
    const std::string cage = nvue_cage_of(port.name);
    const auto leg = parse_number<unsigned>(text_after(port.name, cage + "s"));
    const auto speed = snapshot.inventory().planned_speed(cable_of(port.id));
    if (!port.now.name.empty() || !leg || *leg >= 8 || snapshot.device().breakout.contains(cage)) continue;
    const std::string mode =
        fmt::format("{}x{}", std::max(std::bit_ceil(*leg + 1), 2U), speed ? to_string(*speed) : "SPEED");
    modes[cage] = std::max(modes[cage], mode);
  }
  propose_breakouts(modes, settings);
}

// Why the port cannot be routed in the default VRF, or "".
std::string nvue_membership(const NvueSwitch& own, const std::string& port) {
  for (const auto& name : own.tree.keys_at({"interface"})) {
    if (own.tree.has({"interface", name, "bond", "member", port})) return "the port belongs to " + name;
  }
  if (!own.tree.keys_at({"interface", port, "bridge", "domain"}).empty()) return "the port belongs to a bridge";
  const auto vrf = own.tree.text_at(own.has_newer_words ? NvuePath{"interface", port, "vrf"}
                                                        : NvuePath{"interface", port, "ip", "vrf"});
  return vrf.value_or("default") == "default" ? "" : "the port belongs to the VRF " + vrf.value_or("");
}

// Replaces the port's other addresses of the same family.
Setting nvue_address(const NvueSwitch& own, const ManagedPort& port, Setting setting) {
  const InterfaceAddress wanted = own.snapshot.inventory()[port.id].address.value_or(InterfaceAddress{});
  const NvuePath path = own.addresses_of(port.now.name, family_of(wanted.ip));
  auto addresses = nlohmann::json::object();
  std::vector<InterfaceAddress> before;
  for (const auto& key : own.tree.keys_at(path)) {
    const auto address = parse_interface_address(key);
    if (!address || family_of(address->ip) != family_of(wanted.ip)) continue;
    before.push_back(*address);
    addresses[key] = nullptr;
  }
  addresses[to_string(wanted)] = nlohmann::json::object();
  // A port that is down may not show its addresses.
  if (port.now.state != LinkState::up) {
    setting.from = addresses_text(before);
    setting.matches = std::ranges::count(before, wanted) > 0;
  }
  if (setting.obstacle.empty()) setting.obstacle = nvue_membership(own, port.now.name);
  return own.tree.write(setting, nvue_patch(path, addresses));
}

std::string nvue_fec_name(Fec fec) {
  if (fec == Fec::none) return "off";
  return fec == Fec::rs ? "rs" : "baser";
}

std::vector<Setting> nvue_link_settings(const NvueSwitch& own, const ManagedPort& port, PortSettings& wants) {
  const std::string& name = port.now.name;
  const Plane& plane = own.snapshot.inventory().plane_of(port.id);
  const auto configured = [&](const char* key) { return own.tree.text_at({"interface", name, "link", key}); };
  const auto speed = parse_speed(configured("speed").value_or(""));
  use_configured_link(own.snapshot, port, speed ? std::optional(*speed) : std::nullopt,
                      fec_named(configured("fec").value_or("")), wants);
  // The kernel's MTU of a port that NVUE does not know says nothing of the one that it will get.
  if (wants.mtu && own.tree.at({"interface", name}).is_null()) {
    constexpr std::uint32_t kDefaultMtu = 9216;
    wants.mtu->from = fmt::to_string(kDefaultMtu);
    wants.mtu->matches = plane.mtu <= kDefaultMtu;
  }
  std::vector<Setting> settings;
  const auto add = [&](const std::optional<Setting>& setting, const NvuePath& key, const nlohmann::json& value) {
    if (setting) settings.push_back(own.tree.write(*setting, nvue_patch({"interface", name}, nvue_patch(key, value))));
  };
  add(wants.speed, {"link", "speed"},
      to_string(own.snapshot.inventory().planned_speed(cable_of(port.id)).value_or(Speed{})));
  add(wants.fec, {"link", "fec"}, nvue_fec_name(plane.fec.value_or(Fec{})));
  add(wants.mtu, {"link", "mtu"}, plane.mtu.value_or(0));
  add(wants.description, {"description"}, wants.description.value_or(Setting{}).to.value_or(""));
  return settings;
}

// NVUE brings up every port that it knows, unless it is told not to. So the first setting of a new port states whether
// it is up. That setting also owns the port's entry, and is therefore undone last.
std::optional<Setting> nvue_state_setting(const NvueSwitch& own, const ManagedPort& port, std::optional<Setting> state,
                                          bool has_other_changes) {
  const NvuePath entry = {"interface", port.now.name};
  const NvuePath path = {"interface", port.now.name, "link", "state"};
  const bool is_new = own.tree.at(entry).is_null();
  const bool stays_down = !state && port.now.state == LinkState::disabled;
  if (!state && !(is_new && has_other_changes)) return std::nullopt;
  if (!state) state = Setting{"interface", std::nullopt, "in NVUE"};
  if (state->matches && (is_new || own.tree.has({"interface", port.now.name, "link", "state", "down"}))) {
    state->from = "up until the next apply";
    state->matches = false;
  }
  auto patch = only_member(own, path, stays_down ? "down" : "up");
  patch["interface"][port.now.name]["type"] = "swp";
  return own.tree.write(*state, patch, {entry});
}

void add_nvue_port(const NvueSwitch& own, const ManagedPort& port, std::vector<Setting>& settings) {
  const std::string& name = port.now.name;
  PortSettings wants =
      api_port_settings(own.snapshot, port, own.tree.text_at({"interface", name, "description"}).value_or(""));
  std::vector<Setting> others = nvue_link_settings(own, port, wants);
  if (wants.address) others.push_back(nvue_address(own, port, *wants.address));
  const auto& address = own.snapshot.inventory()[port.id].address;
  const NvuePath ipv6 = own.has_newer_words ? NvuePath{"interface", name, "ipv6", "state"}
                                            : NvuePath{"interface", name, "ip", "ipv6", "enable"};
  if ((is_unnumbered(own.snapshot, port) || (address && address->ip.is_ipv6())) &&
      own.tree.text_at(ipv6).value_or(own.on()) != own.on())
    others.push_back(own.tree.write({"ipv6", "off", "on"}, nvue_patch(ipv6, own.on())));
  if (auto watchdog = queue_settings_of(own.snapshot, port, {}).watchdog) {
    const NvuePath path = {"interface", name, "qos", "pfc-watchdog", "state"};
    watchdog->matches = own.tree.text_at(path).value_or("").starts_with("enable");
    watchdog->from = watchdog->matches ? "on" : "off";
    others.push_back(own.tree.write(*watchdog, nvue_patch(path, "enable")));
  }
  if (auto state = nvue_state_setting(own, port, wants.state, std::ranges::any_of(others, &Setting::is_due)))
    others.insert(others.begin(), std::move(*state));
  for (Setting& setting : others) {
    if (!name.starts_with("swp")) setting.obstacle = "it is not a front-panel port";
    add_to_port(port, std::move(setting), settings);
  }
}

// One profile sets PFC, ECN, trust and buffers for the whole switch, with RoCE on priority 3.
Setting nvue_roce_setting(const NvueSwitch& own, bool is_lossless, std::uint64_t priority) {
  const std::string wanted = is_lossless ? "lossless" : "lossy";
  const std::string before =
      own.is_on({"qos", "roce"}) ? own.tree.text_at({"qos", "roce", "mode"}).value_or("lossless") : "off";
  Setting setting{"qos.roce", before, wanted, before.starts_with(wanted), SettingStep::queues};
  if (before == "off" && (own.tree.has({"qos", "pfc"}) || own.tree.has({"qos", "congestion-control"})))
    setting.obstacle = "the switch has PFC or ECN settings of its own, which NVUE's RoCE profile would override";
  if (priority != kNvueRocePriority && !setting.matches)
    setting.obstacle = fmt::format("NVUE's RoCE profile uses priority 3, and the plan has priority {}", priority);
  return own.tree.write(setting, nvue_patch({"qos", "roce"}, {{own.enable(), own.on()}, {"mode", wanted}}),
                        {{"qos", "roce"}});
}

void add_nvue_dscp(const NvueSwitch& own, Dscp dscp, std::uint64_t priority, bool has_profile,
                   std::vector<Setting>& settings) {
  const NvuePath trust = {"qos", "mapping", "default-global", "trust"};
  const NvuePath path = {"qos", "mapping", "default-global", "dscp", fmt::to_string(dscp), "switch-priority"};
  const std::string before = own.tree.text_at(path).value_or(fmt::to_string(dscp / kCodesPerPriority));
  const bool is_trusted = equals_any(own.tree.text_at(trust).value_or(has_profile ? "both" : "l2"), {"l3", "both"});
  const bool is_mapped = before == fmt::to_string(priority);
  if (is_trusted && is_mapped) return;
  auto patch = nvue_patch(path, priority);
  patch.merge_patch(nvue_patch(trust, own.tree.text_at(trust) == "l3" ? "l3" : "both"));
  settings.push_back(own.tree.write({fmt::format("dscp.{}", dscp), is_trusted ? "priority " + before : "not trusted",
                                     fmt::format("priority {}", priority), false, SettingStep::queues},
                                    patch, {NvuePath(path.begin(), path.end() - 1)}));
}

// Returns why the switch's QoS cannot be set, or "".
std::string add_nvue_queues(const NvueSwitch& own, const std::vector<ManagedPort>& ports,
                            std::vector<Setting>& settings) {
  std::map<Dscp, std::uint64_t> priorities;
  std::optional<std::uint64_t> roce_priority;
  bool is_lossless = false;
  for (const ManagedPort& port : ports) {
    const QueueSettings wants = queue_settings_of(own.snapshot, port, {});
    if (wants.map) priorities[wants.dscp] = wants.priority;
    if (wants.ecn) roce_priority = wants.priority;
  }
  // The profile serves every plane of the switch, including those that are not selected now.
  for (const PortId port : own.snapshot.inventory().ports_of(own.snapshot.id))
    is_lossless = is_lossless || own.snapshot.inventory().plane_of(port).qos == Qos::lossless;
  std::string obstacle;
  if (roce_priority) obstacle = settings.emplace_back(nvue_roce_setting(own, is_lossless, *roce_priority)).obstacle;
  for (const auto& [dscp, priority] : priorities)
    add_nvue_dscp(own, dscp, priority, roce_priority || own.is_on({"qos", "roce"}), settings);
  return obstacle;
}

void add_nvue_loopback(const NvueSwitch& own, std::vector<Setting>& settings) {
  const auto loopback = own.snapshot.device().loopback;
  if (!loopback) return;
  const std::string address = to_string(InterfaceAddress{*loopback});
  NvuePath path = own.addresses_of("lo", Family::ipv4);
  path.push_back(address);
  auto patch = nvue_patch(path, nlohmann::json::object());
  patch["interface"]["lo"]["type"] = "loopback";
  const bool matches = own.tree.has(path);
  settings.push_back(own.tree.write(
      {"loopback.address", matches ? std::optional(address) : std::nullopt, address, matches, SettingStep::addresses},
      patch, {{"interface", "lo"}}));
}

// The files can be read only if an SSH login has worked, which is how `access` became known.
std::string cumulus_setting_steps(const Snapshot& snapshot) { return snapshot.access ? network_file_steps() : ""; }

void add_cumulus_settings(const Snapshot& snapshot, DevicePlan& plan) {
  const auto tree = NvueTree::parse(snapshot.answer(kConfigurationItem));
  const CumulusRelease release = cumulus_release(snapshot);
  if (!tree || release == CumulusRelease()) {
    plan.unread = tree ? Error{"NVUE does not show the release of Cumulus Linux"} : tree.error();
    return;
  }
  const NvueSwitch own{snapshot, *tree, release >= kCumulusWithNewerWords};
  const auto ports = switch_ports(snapshot);
  add_nvue_hostname(own, plan.settings);
  add_nvue_breakouts(own, plan.settings);
  propose_nvue_breakouts(snapshot, ports, plan.settings);
  // The profile comes before the ports, because their watchdogs need it.
  const std::string queue_obstacle = add_nvue_queues(own, ports, plan.settings);
  for (const ManagedPort& port : ports) {
    if (!add_if_absent(snapshot, port, plan.settings)) add_nvue_port(own, port, plan.settings);
  }
  add_nvue_loopback(own, plan.settings);
  if (snapshot.device().asn) add_nvue_bgp(own, plan.settings);
  plan.has_factory_files = has_factory_files(own);
  const std::string obstacle =
      release < kOldestCumulus ? "starctl configures Cumulus Linux 5.9 and later" : file_management_obstacle(own);
  for (Setting& setting : plan.settings) {
    if (!queue_obstacle.empty() && setting.step == SettingStep::queues) setting.obstacle = queue_obstacle;
    if (!obstacle.empty()) setting.obstacle = obstacle;
  }
}

PresentValueReader cumulus_values(const Snapshot& snapshot) {
  auto tree = NvueTree::parse(snapshot.answer(kConfigurationItem));
  return present_values_in(tree ? std::make_shared<NvueTree>(std::move(*tree)) : nullptr);
}

FilesByName cumulus_files(const Device& /*device*/, const std::vector<Setting>& settings) {
  const std::string yaml = nvue_yaml(settings);
  return yaml.empty() ? FilesByName() : FilesByName{{"nvue.yaml", yaml}};
}

}  // namespace

bool NvueSwitch::is_on(NvuePath feature) const {
  feature.emplace_back(enable());
  return tree.text_at(feature) == on();
}

NvuePath NvueSwitch::addresses_of(const std::string& interface, Family family) const {
  return {"interface", interface, has_newer_words ? std::string(name_of(family)) : "ip", "address"};
}

const SwitchConfiguration& cumulus_configuration() {
  static const SwitchConfiguration configuration{
      cumulus_setting_steps, add_cumulus_settings, cumulus_values, nullptr, {}, cumulus_files, &nvue_commit()};
  return configuration;
}

}  // namespace starctl::configure
