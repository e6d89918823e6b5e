#include "reports/merge/coverage.h"

#include <algorithm>

namespace starctl {
namespace {

void combine(std::vector<bool>& into, const std::vector<bool>& more, const auto& how) {
  into.resize(more.size());
  std::transform(into.begin(), into.end(), more.begin(), into.begin(), how);
}

}  // namespace

StageCoverage::KnownStage& StageCoverage::stage_named(const std::string& name) {
  const auto found = std::ranges::find(stages_, name, &KnownStage::name);
  return found != stages_.end() ? *found : stages_.emplace_back(KnownStage{{name}});
}

StageCoverage::TestedParts StageCoverage::tested_in(const StageResult& stage, const JudgedRun& run,
                                                    const IdMap& in_newest) const {
  TestedParts tested{std::vector<bool>(newest_.devices().size()), std::vector<bool>(newest_.cables().size())};
  for (const DeviceId host : stage.hosts) {
    if (const auto same = in_newest(host)) tested.hosts[index_of(*same)] = true;
  }
  // A sweep crosses only the inter-switch links between its hosts, although its selection may include more.
  std::vector<bool> is_within_reach(run.inventory.cables().size(), true);
  if (std::ranges::count(stage.checks, "fabric.coverage") > 0 && !run.summary.selection.is_everything()) {
    for (std::size_t i = 0; i < is_within_reach.size(); ++i)
      is_within_reach[i] = !run.inventory.is_uplink(id_at<CableId>(i));
    for (const Finding& finding : run.result.findings) {
      const auto port = finding.check == "fabric.coverage" ? site_of(run.inventory, finding).port : std::nullopt;
      if (port && finding.status != Status::skip) is_within_reach[index_of(cable_of(*port))] = true;
    }
  }
  for (std::size_t i = 0; i < is_within_reach.size(); ++i) {
    const auto same = in_newest(id_at<CableId>(i));
    if (same && is_within_reach[i] && run.scope.has(id_at<CableId>(i))) tested.cables[index_of(*same)] = true;
  }
  return tested;
}

void StageCoverage::add(const JudgedRun& run, const IdMap& in_newest) {
  for (const StageResult& stage : run.result.stages) {
    KnownStage& known = stage_named(stage.name);
    known.tests_uplinks = known.tests_uplinks || stage.tests_uplinks;
    for (const auto& check : stage.checks) {
      if (std::ranges::count(known.checks, check) == 0) known.checks.push_back(check);
    }
    if (run.summary.is_validation) known.required_checks.insert(stage.checks.begin(), stage.checks.end());
    if (stage.end != StageEnd::finished) continue;
    const TestedParts tested = tested_in(stage, run, in_newest);
    for (const auto& check : stage.checks) {
      combine(checks_[check].hosts, tested.hosts, std::logical_or());
      combine(checks_[check].cables, tested.cables, std::logical_or());
    }
  }
  for (const auto& name : run.summary.skipped_stages) {
    if (run.summary.is_validation) stage_named(name).was_skipped = true;
  }
  if (!run.summary.is_acceptance || run.summary.is_repeat) return;
  for (const DeviceId host : run.scope.hosts()) {
    if (const auto same = in_newest(host); same && !run.inventory[host].profile.empty())
      in_an_acceptance_.insert(*same);
  }
}

Gap StageCoverage::gap_of(const KnownStage& stage) const {
  // If every validation skipped this stage, a `probe` run may still have run its checks.
  const auto required =
      stage.required_checks.empty() ? std::set(stage.checks.begin(), stage.checks.end()) : stage.required_checks;
  const bool was_run =
      !required.empty() && std::ranges::all_of(required, [&](const auto& id) { return checks_.contains(id); });
  TestedParts all{std::vector<bool>(newest_.devices().size(), was_run),
                  std::vector<bool>(newest_.cables().size(), was_run)};
  for (const auto& check : required) {
    if (!was_run) break;
    combine(all.hosts, checks_.at(check).hosts, std::logical_and());
    combine(all.cables, checks_.at(check).cables, std::logical_and());
  }
  Gap gap{.stage = stage.name, .was_skipped = stage.was_skipped && stage.required_checks.empty()};
  const auto is_untested = [&](CableId cable) {
    return !all.cables[index_of(cable)] && !newest_.touches_planned_device(cable);
  };
  std::vector<bool> is_listed(newest_.cables().size());
  for (std::size_t i = 0; i < newest_.devices().size(); ++i) {
    const auto id = id_at<DeviceId>(i);
    const auto ports = newest_.ports_of(id);
    if (!newest_[id].is_host() || !newest_[id].has_login() ||
        (all.hosts[i] && std::ranges::none_of(ports, [&](PortId port) { return is_untested(cable_of(port)); })))
      continue;
    gap.hosts.push_back(id);
    for (const PortId port : ports) is_listed[index_of(cable_of(port))] = true;
  }
  for (std::size_t i = 0; stage.tests_uplinks && i < is_listed.size(); ++i) {
    if (!is_listed[i] && is_untested(id_at<CableId>(i))) gap.cables.push_back(id_at<CableId>(i));
  }
  return gap;
}

std::size_t StageCoverage::hosts_without_acceptance() const {
  std::size_t count = 0;
  for (std::size_t i = 0; i < newest_.devices().size(); ++i) {
    const Device& device = newest_.devices()[i];
    count += device.is_host() && device.has_login() && !in_an_acceptance_.contains(id_at<DeviceId>(i)) ? 1 : 0;
  }
  return count;
}

std::vector<Gap> StageCoverage::gaps() const {
  std::vector<Gap> gaps;
  for (const KnownStage& stage : stages_) {
    if (stage.required_checks.empty() && !stage.was_skipped) continue;
    if (Gap gap = gap_of(stage); !gap.hosts.empty() || !gap.cables.empty()) gaps.push_back(std::move(gap));
  }
  return gaps;
}

}  // namespace starctl
