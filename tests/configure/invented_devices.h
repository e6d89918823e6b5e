#pragma once

#include "configure/device_plan.h"
#include "core/text.h"
#include "evidence/device_facts.h"
#include "tests/support/plans.h"
#include "tests/support/results.h"

namespace starctl::configure {

// Plans settings from invented command output, for cases that the lab's kernel and mocks cannot produce.
class InventedDevices {
 public:
  InventedDevices(const std::string& host, const std::string& leaf, const std::string& plane, const std::string& cables,
                  const std::string& more_switches = "")
      : inventory_(
            must(load_text(fmt::format("version: 1\nhosts: [{{names: h{}}}]\nswitches: [{{names: leaf, role: "
                                       "leaf{}}}{}]\nplanes: {{compute: {{transport: roce, cables: cables.csv{}}}}}\n",
                                       host, leaf, more_switches, plane),
                           "a_device,a_port,b_device,b_port,a_address,b_address\n" + cables))),
        facts_{std::vector<DeviceFacts>(inventory_.devices().size(), {Done{}})} {}

  DevicePlan of_host(const std::vector<Interface>& interfaces) {
    facts_.devices[0].interfaces = interfaces;
    return plan(DeviceId{0}, {});
  }

  DevicePlan of_leaf(const std::vector<LinkPort>& ports, const std::map<std::string, std::string>& answers = {}) {
    PortTable table;
    table.bgp = sessions;
    std::vector<Interface> interfaces;
    for (const LinkPort& port : ports) {
      table.port(port.name) = port;
      interfaces.push_back({port.name});
    }
    facts_.devices[1].interfaces = interfaces;
    facts_.devices[1].readings[ReadKind::health] = table;
    return plan(DeviceId{1}, answers);
  }

  // For the device that was planned last, with these answers.
  RollbackPlan rollback(const std::vector<Setting>& applied, const std::map<std::string, std::string>& answers) const {
    const Intent intent(inventory_, profiles_, isolated);
    Snapshot snapshot{intent, facts_, last_, login_ports};
    snapshot.applied = applied;
    return plan_rollback(snapshot, plan_device(snapshot, answered(snapshot, answers)));
  }

  const Inventory& inventory() const { return inventory_; }

  std::set<std::string> login_ports;
  std::set<CableId> isolated;
  std::vector<BgpSession> sessions;

 private:
  DevicePlan plan(DeviceId id, const std::map<std::string, std::string>& answers) {
    last_ = id;
    const Intent intent(inventory_, profiles_, isolated);
    Snapshot snapshot{intent, facts_, id, login_ports};
    return plan_device(snapshot, answered(snapshot, answers));
  }

  // A step that is given no answer prints an empty JSON object.
  static std::vector<Captured> answered(const Snapshot& snapshot, std::map<std::string, std::string> answers) {
    const std::string steps = state_steps(snapshot);
    for (const auto line : split_lines(steps)) {
      if (line.starts_with("step "))
        answers.try_emplace(std::string(line[5] == '\'' ? split(line, '\'')[1] : split_words(line)[1]), "{}");
    }
    std::vector<Captured> items;
    items.reserve(answers.size());
    for (const auto& [name, out] : answers) items.push_back({.name = name, .out = out});
    return items;
  }

  Inventory inventory_;
  Profiles profiles_ = {{"", default_limits()}};
  ClusterFacts facts_;
  DeviceId last_{};
};

inline const Setting& setting_named(const DevicePlan& plan, const std::string& name) {
  const auto found = std::ranges::find_if(plan.settings, [&](const Setting& each) { return each.name == name; });
  if (found == plan.settings.end()) throw std::runtime_error("no setting " + name);
  return *found;
}

inline std::vector<std::string> due_names(const DevicePlan& plan) {
  std::vector<std::string> names;
  for (const Setting& each : plan.due()) names.push_back(each.name);
  return names;
}

}  // namespace starctl::configure
