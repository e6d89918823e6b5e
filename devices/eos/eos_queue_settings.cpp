#include "devices/eos/eos_configuration.h"
#include "devices/eos/eos_qos.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

constexpr const char* kEosEcn =
    "random-detect ecn minimum-threshold 256 kbytes maximum-threshold 512 kbytes max-mark-probability 100";

// The R series has one kind of queue. The others have separate queues for unicast.
std::string queue_mode(const Snapshot& snapshot, std::uint64_t queue) {
  const bool is_r_series = matches_any_wildcard(snapshot.facts().switch_hardware.or_empty().model,
                                                {"*-7020*", "*-728*", "*-75*", "*-77*", "*-78*"});
  return fmt::format("{}tx-queue {}", is_r_series ? "" : "uc-", queue);
}

Setting eos_pfc(const EosSwitch& own, const ManagedPort& port, const QueueSettings& wants, Setting setting) {
  const EosSection& now = own.interface(port);
  std::vector<EosSection> command;
  std::vector<EosSection> undo;
  for (std::uint64_t priority = 0; priority < 8; ++priority) {
    const std::string keyword = fmt::format("priority-flow-control priority {}", priority);
    const auto before = now.after(keyword);
    const bool is_wanted = std::ranges::count(wants.paused, priority) > 0;
    if (!is_wanted && before != "no-drop") continue;
    command.push_back({is_wanted ? keyword + " no-drop" : "no " + keyword});
    undo.push_back({before ? fmt::format("{} {}", keyword, *before) : "no " + keyword});
  }
  if (!wants.paused.empty()) command.insert(command.begin(), {"priority-flow-control on"});
  if (!wants.paused.empty() && now.find("priority-flow-control on") == nullptr)
    undo.push_back({"no priority-flow-control"});
  if (own.config.find("priority-flow-control all off") != nullptr) setting.obstacle = "PFC is off on the whole switch";
  return eos_setting(std::move(setting), "interface " + port.now.name, command, undo);
}

std::vector<Setting> eos_port_queues(const EosSwitch& own, const ManagedPort& port, const QueueSettings& wants) {
  const std::string mode = "interface " + port.now.name;
  const EosSection now = with_qos_profile(own.config, port.now.name);
  std::vector<Setting> settings;
  const bool will_be_routed = is_routed(own.snapshot, port) || now.find("no switchport") != nullptr;
  if (wants.map && !trusts_dscp(now, will_be_routed)) {
    const bool is_untrusted = now.find("no qos trust") != nullptr;
    const std::string before = now.after("qos trust").value_or(is_untrusted ? "none" : "cos");
    Setting trust = eos_statement({"trust", before, "dscp", false, SettingStep::queues}, own.config, mode, "qos trust",
                                  will_be_routed ? "default qos trust" : "qos trust dscp");
    if (is_untrusted) trust.undo = eos_setting({}, mode, {}, {{"no qos trust"}}).undo;
    settings.push_back(std::move(trust));
  }
  if (wants.pfc) settings.push_back(eos_pfc(own, port, wants, *wants.pfc));
  if (auto ecn = wants.ecn) {
    ecn->matches = ecn_thresholds_of(now, wants.priority).has_value();
    ecn->from = ecn->matches ? "on" : "off";
    const std::string queue = queue_mode(own.snapshot, wants.priority);
    settings.push_back(eos_setting(*ecn, mode, {{queue, {{kEosEcn}}}}, {{queue, {{"no random-detect ecn"}}}}));
  }
  if (const auto profile = now.after("service-profile")) {
    for (Setting& setting : settings) setting.obstacle = "the port's QoS comes from the profile " + *profile;
  }
  return settings;
}

Setting eos_dscp_setting(const EosSwitch& own, Dscp dscp, std::uint64_t priority) {
  const std::uint8_t before = eos_traffic_class(own.config, dscp);
  const std::string keyword = fmt::format("qos map dscp {}", dscp);
  // The running configuration does not show a default.
  const std::string statement = priority == eos_default_traffic_class(dscp)
                                    ? "default " + keyword
                                    : fmt::format("{} to traffic-class {}", keyword, priority);
  return eos_statement({fmt::format("dscp.{}", dscp), fmt::format("priority {}", before),
                        fmt::format("priority {}", priority), before == priority, SettingStep::queues},
                       own.config, "", keyword, statement);
}

// Without an action, the watchdog disables a stuck port altogether.
Setting eos_watchdog_setting(const EosSwitch& own) {
  const bool is_on = own.config.after(kEosWatchdogTimeout).has_value();
  std::vector<EosSection> command = {{fmt::format("{} 0.20", kEosWatchdogTimeout)}};
  std::vector<EosSection> undo = {{fmt::format("no {}", kEosWatchdogTimeout)}};
  if (!own.config.after("priority-flow-control pause watchdog action")) {
    command.push_back({"priority-flow-control pause watchdog action drop"});
    undo.push_back({"no priority-flow-control pause watchdog action"});
  }
  return eos_setting({"pfc_watchdog", is_on ? "on" : "off", "on", is_on, SettingStep::queues}, "", command, undo);
}

}  // namespace

void add_eos_queues(const EosSwitch& own, const std::vector<ManagedPort>& ports, std::vector<Setting>& settings) {
  std::map<Dscp, std::uint64_t> priorities;
  bool needs_watchdog = false;
  for (const ManagedPort& port : ports) {
    if (!has_queues(own.snapshot, port)) continue;
    const QueueSettings wants = queue_settings_of(own.snapshot, port, eos_port_qos(own.config, port.now.name));
    for (Setting& setting : eos_port_queues(own, port, wants)) add_to_port(port, std::move(setting), settings);
    if (wants.map) priorities[wants.dscp] = wants.priority;
    needs_watchdog = needs_watchdog || wants.watchdog;
  }
  for (const auto& [dscp, priority] : priorities) settings.push_back(eos_dscp_setting(own, dscp, priority));
  if (needs_watchdog) settings.push_back(eos_watchdog_setting(own));
}

}  // namespace starctl::configure
