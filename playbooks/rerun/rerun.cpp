#include "playbooks/rerun/rerun.h"

#include "core/host_set.h"
#include "playbooks/judge/judge.h"

namespace starctl {
namespace {

constexpr std::size_t kWitnessesOfAKind = 2;

// Empty where the fault is no host's own, as with a trunk.
std::optional<DeviceId> host_in_finding(const Inventory& inventory, const Finding& finding) {
  for (const auto& name : {finding.device, finding.peer_device}) {
    if (const auto id = inventory.find_device(name); id && inventory[*id].is_host()) return id;
  }
  return std::nullopt;
}

// For each failed host: two under each of its leaves, two under none of them, and two with its profile.
std::set<DeviceId> witnesses_for(const RunPlan& plan, const std::set<DeviceId>& failed) {
  const Inventory& inventory = plan.inventory;
  std::map<DeviceId, std::size_t> by_leaf;
  std::map<std::string, std::size_t> by_profile;
  for (const DeviceId host : failed) {
    by_profile[inventory[host].profile] = 0;
    for (const PortId port : inventory.ports_of(host)) by_leaf[inventory.device_at(peer_of(port))] = 0;
  }
  std::set<DeviceId> witnesses;
  std::size_t afar = 0;
  for (const DeviceId host : plan.scope.hosts()) {
    if (failed.contains(host) || !inventory[host].has_login()) continue;
    const auto wants = [&](std::size_t& count) {
      if (count++ < kWitnessesOfAKind) witnesses.insert(host);
    };
    bool is_near = false;
    for (const PortId port : inventory.ports_of(host)) {
      const auto leaf = by_leaf.find(inventory.device_at(peer_of(port)));
      is_near = is_near || leaf != by_leaf.end();
      if (leaf != by_leaf.end()) wants(leaf->second);
    }
    if (!is_near) wants(afar);
    if (by_profile.contains(inventory[host].profile)) wants(by_profile.at(inventory[host].profile));
  }
  return witnesses;
}

}  // namespace

Rerun what_failed(const StoredRun& run) {
  const RunPlan& plan = run.plan;
  Rerun rerun{.selection = plan.manifest.selection};
  Judge judge(plan, run.facts);
  const std::size_t everyone = judge.hosts().size();
  std::set<DeviceId> failed;
  bool is_whole = false;
  for (const Stage& stage : plan.playbook.stages) {
    const bool is_unfinished =
        run.facts.stages.at(stage.name) != StageEnd::finished || run.facts.load.busy.contains(stage.name);
    // A host that an earlier stage left out has not been through this one.
    bool repeats = is_unfinished || judge.hosts().size() < everyone;
    is_whole = is_whole || is_unfinished;
    for (const Finding& finding : judge.judge(stage)) {
      if (finding.status < Status::error) continue;
      const auto host = host_in_finding(plan.inventory, finding);
      repeats = true;

      is_whole = is_whole || !host || stage.traits().depends_on_all_hosts;
      if (host) failed.insert(*host);
    }
    rerun.is_needed = rerun.is_needed || repeats;
    rerun.needs_apply =
        rerun.needs_apply || (repeats && stage.type->needs_apply(stage.settings) && plan.manifest.apply);
    if (!repeats && &stage != &plan.playbook.stages.front()) rerun.passed_stages.push_back(stage.name);
  }
  if (is_whole || failed.empty()) return rerun;
  failed.merge(witnesses_for(plan, failed));
  rerun.selection = {fold_host_set(plan.inventory.names_of({failed.begin(), failed.end()})), "",
                     plan.manifest.selection.plane};
  return rerun;
}

}  // namespace starctl
