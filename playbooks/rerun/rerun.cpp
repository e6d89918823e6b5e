#include "playbooks/rerun/rerun.h"

#include <filesystem>

#include "core/escape.h"
#include "core/host_set.h"
#include "core/os/files.h"
#include "evidence/record_json.h"
#include "playbooks/judge/judge.h"

namespace starctl {
namespace {

constexpr std::size_t kComparisonHostsOfEachKind = 2;
constexpr std::size_t kMaxStoredFlows = 96;

std::optional<DeviceId> host_in_finding(const Inventory& inventory, const Finding& finding) {
  for (const auto& name : {finding.device, finding.peer_device}) {
    if (const auto id = inventory.find_device(name); id && inventory[*id].is_host()) return id;
  }
  return std::nullopt;
}

// Chooses hosts that passed: two on each leaf of a failed host, two on none of those leaves, and two with each failed
// host's profile.
std::set<DeviceId> comparison_hosts_for(const RunPlan& plan, const std::set<DeviceId>& failed) {
  const Inventory& inventory = plan.inventory;
  std::map<DeviceId, std::size_t> by_leaf;
  std::map<std::string, std::size_t> by_profile;
  for (const DeviceId host : failed) {
    by_profile[inventory[host].profile] = 0;
    for (const PortId port : inventory.ports_of(host)) by_leaf[inventory.device_at(peer_of(port))] = 0;
  }
  std::set<DeviceId> chosen;
  std::size_t on_other_leaves = 0;
  for (const DeviceId host : plan.scope.hosts()) {
    if (failed.contains(host) || !inventory[host].has_login()) continue;
    const auto choose = [&](std::size_t& count) {
      if (count++ < kComparisonHostsOfEachKind) chosen.insert(host);
    };
    bool shares_a_leaf = false;
    for (const PortId port : inventory.ports_of(host)) {
      const auto leaf = by_leaf.find(inventory.device_at(peer_of(port)));
      shares_a_leaf = shares_a_leaf || leaf != by_leaf.end();
      if (leaf != by_leaf.end()) choose(leaf->second);
    }
    if (!shares_a_leaf) choose(on_other_leaves);
    if (by_profile.contains(inventory[host].profile)) choose(by_profile.at(inventory[host].profile));
  }
  return chosen;
}

void add_new(const std::vector<FlowName>& more, std::vector<FlowName>& flows) {
  for (const FlowName& flow : more) {
    if (std::ranges::count(flows, flow) == 0) flows.push_back(flow);
  }
}

}  // namespace

Rerun parts_to_rerun(const StoredRun& run) {
  const RunPlan& plan = run.plan;
  Rerun rerun{.selection = plan.manifest.selection};
  Judge judge(plan, run.facts);
  const std::size_t host_count = judge.hosts().size();
  std::set<DeviceId> failed;
  bool needs_all_hosts = false;
  bool has_failed_cable = false;
  for (const Stage& stage : plan.playbook.stages) {
    const bool is_unfinished =
        run.facts.stages.at(stage.name) != StageEnd::finished || run.facts.load.busy.contains(stage.name);
    // The stage is also repeated if an earlier stage excluded a host from it.
    bool repeats = is_unfinished || judge.hosts().size() < host_count;
    needs_all_hosts = needs_all_hosts || is_unfinished;
    for (const Finding& finding : judge.judge(stage)) {
      if (finding.status < Status::error) continue;
      const auto host = host_in_finding(plan.inventory, finding);
      repeats = true;
      needs_all_hosts = needs_all_hosts || !host || stage.traits().depends_on_all_hosts;
      has_failed_cable = has_failed_cable || (finding.status == Status::fail && !finding.peer_device.empty());
      if (host) failed.insert(*host);
    }
    rerun.is_needed = rerun.is_needed || repeats;
    rerun.needs_apply =
        rerun.needs_apply || (repeats && stage.type->needs_apply(stage.settings) && plan.manifest.apply);
    if (!repeats && &stage != &plan.playbook.stages.front()) rerun.passed_stages.push_back(stage.name);
  }
  // A repair can leave a cable with a link that loses packets.
  for (const Stage& stage : plan.playbook.stages) {
    if (has_failed_cable && stage.traits().probing == Probing::sweeps) std::erase(rerun.passed_stages, stage.name);
  }
  if (needs_all_hosts || failed.empty()) return rerun;
  failed.merge(comparison_hosts_for(plan, failed));
  rerun.selection = {fold_host_set(plan.inventory.names_of({failed.begin(), failed.end()})), "",
                     plan.manifest.selection.plane};
  return rerun;
}

std::string failed_flows_file(const std::string& state_dir, const std::string& cluster) {
  return fmt::format("{}/failed-flows/{}.json", own_state_dir(state_dir),
                     replace_all(percent_encode(cluster), "/", "%2F"));
}

std::vector<FlowName> read_failed_flows(const std::string& file) {
  const auto text = read_file(file, Bytes{1 << 20});
  const auto record = text ? record_from_json(*text) : text.error();
  const auto* earlier = record ? std::get_if<EarlierFailures>(&*record) : nullptr;
  return earlier != nullptr ? earlier->flows : std::vector<FlowName>();
}

std::vector<FlowName> failed_flows_of(const RunResult& result) {
  std::vector<FlowName> flows;
  for (const AffectedFlows& affected : result.sweep.affected_flows) add_new(affected.flows, flows);
  return flows;
}

void add_failed_flows(const std::string& file, const RunResult& result) {
  auto flows = failed_flows_of(result);
  if (flows.empty()) return;
  const std::size_t most = std::max(flows.size(), kMaxStoredFlows);
  add_new(read_failed_flows(file), flows);
  flows.resize(std::min(flows.size(), most));
  std::error_code ignored;
  std::filesystem::create_directories(dir_part(file), ignored);
  static_cast<void>(
      write_file(file, record_to_json(EarlierFailures{flows}, std::chrono::system_clock::now()), IfExists::replace));
}

}  // namespace starctl
