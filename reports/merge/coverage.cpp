#include "reports/merge/coverage.h"

#include <algorithm>

#include "core/text.h"
#include "reports/merge/plan_changes.h"

namespace starctl {
namespace {

// A sweep crosses only the inter-switch links between its hosts, although its selection may include more.
std::vector<bool> cables_in_reach(const StageResult& stage, const JudgedRun& run) {
  const bool is_partial_sweep =
      std::ranges::count(stage.checks, "fabric.coverage") > 0 && !run.summary.selection.is_everything();
  std::vector<bool> cables(run.inventory.cables().size());
  for (std::size_t i = 0; i < cables.size(); ++i)
    cables[i] = run.scope.has(id_at<CableId>(i)) && !(is_partial_sweep && run.inventory.is_uplink(id_at<CableId>(i)));
  for (const Finding& finding : run.result.findings) {
    if (!is_partial_sweep) break;
    const auto port = finding.check == "fabric.coverage" ? site_of(run.inventory, finding).port : std::nullopt;
    if (port && finding.status != Status::skip) cables[index_of(cable_of(*port))] = true;
  }
  return cables;
}

// A load test counts only where it measured something. In a run on part of the cluster, that must be its essential
// check, which is skipped on a host that was selected without a partner.
std::vector<bool> hosts_with_a_result(const StageResult& stage, const JudgedRun& run) {
  const std::set<std::string_view> checks(stage.checks.begin(), stage.checks.end());
  std::vector<bool> measured(run.inventory.devices().size());
  std::vector<bool> was_alone(measured.size());
  std::vector<bool> has_essential_result(measured.size());
  for (const Finding& finding : run.result.findings) {
    if (!checks.contains(finding.check)) continue;
    for (const auto* name : {&finding.device, &finding.peer_device}) {
      const auto device = run.inventory.find_device(*name);
      if (!device) continue;
      if (is_conclusive(finding)) measured[index_of(*device)] = true;
      if (finding.spec->is_essential)
        (finding.status == Status::skip ? was_alone : has_essential_result)[index_of(*device)] = true;
    }
  }
  for (std::size_t i = 0; i < measured.size() && !run.summary.selection.is_everything(); ++i)
    measured[i] = measured[i] && (has_essential_result[i] || !was_alone[i]);
  return measured;
}

bool is_long_enough(Millis length, Millis least, std::string& weakness) {
  if (length > Millis() && length < least && weakness.empty())
    weakness = fmt::format("its length was {} instead of {}", length_text(length), length_text(least));
  return length > Millis() && length >= least;
}

template <class Id>
void keep_shortest(const std::map<Id, Millis>& lengths, Id part, std::optional<Millis>& shortest) {
  if (const auto own = lengths.find(part); own != lengths.end())
    shortest = std::min(shortest.value_or(own->second), own->second);
}

}  // namespace

bool StageCoverage::counts_on(DeviceId host, const std::string& check, const JudgedRun& run,
                              std::string& weakness) const {
  if (check == kSoakCheck) {
    const auto soak = run.effort.soaks.find(host);
    return soak != run.effort.soaks.end() && is_long_enough(soak->second, terms_.min_soak, weakness);
  }
  const StageTerms* stage = terms_.stage_with(check);
  if (stage == nullptr || !stage->requires_check(kProfileCheck) || !run.inventory[host].profile.empty()) return true;
  if (weakness.empty()) weakness = "it had no hardware profile";
  return false;
}

bool StageCoverage::counts_on(CableId cable, const std::string& check, const JudgedRun& run,
                              std::string& weakness) const {
  if (check != kBitErrorCheck) return true;
  // The test plans nothing for a cable that neither end can be asked about.
  const auto test = run.effort.bit_error_tests.find(cable);
  if (test == run.effort.bit_error_tests.end()) return run.effort.is_applied && !run.effort.bit_error_tests.empty();
  return is_long_enough(test->second.length, terms_.min_bit_error_test, weakness);
}

// A pass says nothing of what the plan or a profile has come to demand since.
bool StageCoverage::was_asked_enough(DeviceId host, const std::string& check, const JudgedRun& run,
                                     const IdMap& in_newest, std::string& weakness) const {
  const auto wanted = newest_profile_values_.find({newest_[in_newest(host).value_or(DeviceId{})].profile, check});
  if (wanted == newest_profile_values_.end()) return true;
  const auto own = run.effort.profile_values.find({run.inventory[host].profile, check});
  const auto shortfall = own != run.effort.profile_values.end() ? own->second.shortfall_from(wanted->second)
                                                                : Strength().shortfall_from(wanted->second);
  if (shortfall && weakness.empty()) weakness = *shortfall;
  return !shortfall;
}

bool StageCoverage::was_asked_enough(CableId cable, const std::string& check, const JudgedRun& run,
                                     const IdMap& in_newest, std::string& weakness) const {
  const auto shortfall = shortfall_of_old_plan(run.inventory, cable, newest_, in_newest, check);
  if (shortfall && weakness.empty()) weakness = *shortfall;
  return !shortfall;
}

void StageCoverage::add_check(const std::string& check, const Parts& tested, const JudgedRun& run,
                              const IdMap& in_newest, RunIndex index) {
  CheckHistory& history = checks_[check];
  history.hosts.resize(newest_.devices().size(), kNoRun);
  history.cables.resize(newest_.cables().size(), kNoRun);
  if (const StageTerms* stage = terms_.stage_with(check)) {
    if (auto shortfall = run.effort.strength_of(check).shortfall_from(stage->checks.at(check).least)) {
      if (history.weakness.empty()) history.weakness = std::move(*shortfall);
      return;
    }
  }
  const auto is_first_to_count = [&](auto old, std::vector<ShortRunIndex>& runs) {
    const auto same = in_newest(old);
    if (!same || runs[index_of(*same)] != kNoRun || !counts_on(old, check, run, history.weakness)) return false;
    if (index != RunIndex{} && !was_asked_enough(old, check, run, in_newest, history.weakness)) return false;
    runs[index_of(*same)] = static_cast<ShortRunIndex>(index);
    return true;
  };
  for (std::size_t i = 0; i < tested.hosts.size(); ++i) {
    const auto host = id_at<DeviceId>(i);
    if (tested.hosts[i] && is_first_to_count(host, history.hosts) && check == kSoakCheck)
      soaks_[*in_newest(host)] = run.effort.soaks.at(host);
  }
  for (std::size_t i = 0; i < tested.cables.size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (tested.cables[i] && is_first_to_count(cable, history.cables) && check == kBitErrorCheck &&
        run.effort.bit_error_tests.contains(cable))
      bit_error_tests_[*in_newest(cable)] = run.effort.bit_error_tests.at(cable).length;
  }
}

void StageCoverage::add_stage(const StageResult& stage, const JudgedRun& run, const IdMap& in_newest, RunIndex index) {
  auto known = std::ranges::find(stages_, stage.name, &ReportedStage::name);
  if (known == stages_.end()) known = stages_.insert(known, {stage.name});
  for (const auto& check : stage.checks) {
    if (std::ranges::count(known->checks, check) == 0) known->checks.push_back(check);
    if (run.summary.is_validation && check.starts_with("site.")) site_checks_.insert(check);
  }
  if (stage.end != StageEnd::finished || stage.checks.empty()) return;
  const StageTerms* kind = terms_.stage_with(stage.checks.front());
  const std::size_t devices = run.inventory.devices().size();
  const auto counts =
      kind != nullptr && kind->applies_load ? hosts_with_a_result(stage, run) : std::vector<bool>(devices, true);
  Parts tested{std::vector<bool>(devices), cables_in_reach(stage, run)};
  for (const DeviceId host : stage.hosts) tested.hosts[index_of(host)] = counts[index_of(host)];
  // A host's cable counts only with its host. Otherwise a run that left the host out would hide the age of its result.
  for (const DeviceId host : run.scope.hosts()) {
    if (tested.hosts[index_of(host)] || !run.inventory[host].has_login()) continue;
    for (const PortId port : run.inventory.ports_of(host)) tested.cables[index_of(cable_of(port))] = false;
  }
  if (kind != nullptr && kind->applies_load && std::ranges::count(tested.hosts, true) == 0) return;
  for (const auto& check : stage.checks) add_check(check, tested, run, in_newest, index);
}

void StageCoverage::add(const JudgedRun& run, const IdMap& in_newest, RunIndex index) {
  if (index == RunIndex{}) newest_profile_values_ = run.effort.profile_values;
  for (const StageResult& stage : run.result.stages) add_stage(stage, run, in_newest, index);
  if (run.summary.is_validation)
    skipped_stages_.insert(run.summary.skipped_stages.begin(), run.summary.skipped_stages.end());
  // A host that has lost its GPUs still needs their tests.
  for (const auto& [host, has_gpus] : run.effort.has_gpus) {
    if (const auto same = in_newest(host)) has_gpus_[*same] = has_gpus_[*same] || has_gpus;
  }
  for (const DeviceId host : run.effort.has_mounts) {
    if (const auto same = in_newest(host)) has_mounts_.insert(*same);
  }
}

void StageCoverage::note_repair(CableId cable, RunIndex failed_in) {
  const auto sweep = checks_.find("fabric.loss");
  if (sweep == checks_.end()) return;
  ShortRunIndex& run = sweep->second.cables[index_of(cable)];
  if (run == kNoRun || run < index_of(failed_in)) return;
  run = kNoRun;
  sweep->second.weakness = "it came before the repair of a cable";
}

std::string StageCoverage::name_in_runs(const StageTerms& stage) const {
  const auto found = std::ranges::find_if(stages_, [&](const ReportedStage& each) {
    return !each.checks.empty() && stage.checks.contains(each.checks.front());
  });
  return found != stages_.end() ? found->name : stage.name;
}

std::vector<ReportedStage> StageCoverage::stages() const {
  auto stages = stages_;
  for (const auto& name : skipped_stages_) {
    if (std::ranges::count(stages, name, &ReportedStage::name) == 0) stages.push_back({name});
  }
  std::ranges::stable_sort(stages, {}, [&](const ReportedStage& stage) {
    return std::ranges::find_if(terms_.stages, [&](const StageTerms& kind) {
      return stage.checks.empty() ? kind.name == stage.name : kind.checks.contains(stage.checks.front());
    });
  });
  return stages;
}

bool StageCoverage::is_required_on(DeviceId host, RequiredOn required_on) const {
  if (!newest_[host].is_host() || !newest_[host].has_login()) return false;
  const auto has_cable = [&](bool for_rdma) {
    return std::ranges::any_of(newest_.ports_of(host), [&](PortId port) {
      return !newest_.touches_planned_device(cable_of(port)) &&
             (!for_rdma || newest_.plane_of(port).transport != Transport::ethernet);
    });
  };
  const bool may_have_gpus = !has_gpus_.contains(host) || has_gpus_.at(host);
  switch (required_on) {
    case RequiredOn::no_host:
      return false;
    case RequiredOn::every_host:
      return true;
    case RequiredOn::cabled_hosts:
      return has_cable(false);
    case RequiredOn::rdma_hosts:
      return has_cable(true);
    case RequiredOn::gpu_hosts:
      return may_have_gpus;
    case RequiredOn::cabled_or_gpu_hosts:
      return may_have_gpus || has_cable(false);
    case RequiredOn::hosts_with_mounts:
      return has_mounts_.contains(host);
  }
  return true;
}

template <class Id>
bool StageCoverage::is_tested(Id part, const AcceptanceTraits& stage, const std::vector<const CheckHistory*>& checks,
                              const Exchanges& exchanges, Coverage& coverage) {
  ShortRunIndex oldest_needed = 0;
  for (const CheckHistory* check : checks) {
    const ShortRunIndex run = (std::is_same_v<Id, DeviceId> ? check->hosts : check->cables)[index_of(part)];
    oldest_needed = std::max(oldest_needed, run);
    if (run == kNoRun && coverage.weakness.empty()) coverage.weakness = check->weakness;
  }
  if (oldest_needed == kNoRun || !coverage.missing_checks.empty()) return false;
  const auto oldest = id_at<RunIndex>(oldest_needed);
  if (!exchanges.counts_for(part, stage, oldest)) {
    coverage.has_exchanged_parts = true;
    return false;
  }
  coverage.oldest = std::max(coverage.oldest.value_or(oldest), oldest);
  return true;
}

std::vector<const StageCoverage::CheckHistory*> StageCoverage::histories_of(const std::vector<std::string>& checks,
                                                                            std::set<std::string>& missing) const {
  std::vector<const CheckHistory*> histories;
  for (const auto& check : checks) {
    if (const auto history = checks_.find(check); history != checks_.end()) {
      histories.push_back(&history->second);
    } else {
      missing.insert(check);
    }
  }
  return histories;
}

Coverage StageCoverage::coverage_of(const StageTerms& stage, const std::vector<std::string>& checks,
                                    const Exchanges& exchanges) const {
  Coverage coverage{.gap = {name_in_runs(stage)}};
  const auto histories = histories_of(checks, coverage.missing_checks);
  std::vector<bool> is_seen(newest_.cables().size());
  const auto is_cable_untested = [&](CableId cable) {
    is_seen[index_of(cable)] = true;
    if (newest_.touches_planned_device(cable)) return false;
    const bool is_untested = !is_tested(cable, stage.traits, histories, exchanges, coverage);
    coverage.cables += stage.tests_uplinks ? 1 : 0;
    coverage.untested_cables += stage.tests_uplinks && is_untested ? 1 : 0;
    if (!is_untested && checks.front() == kBitErrorCheck) keep_shortest(bit_error_tests_, cable, coverage.shortest);
    return is_untested;
  };
  for (std::size_t i = 0; i < newest_.devices().size(); ++i) {
    const auto host = id_at<DeviceId>(i);
    if (!is_required_on(host, stage.traits.required_on)) continue;
    ++coverage.hosts;
    bool is_untested = !is_tested(host, stage.traits, histories, exchanges, coverage);
    for (const PortId port : newest_.ports_of(host)) is_untested = is_cable_untested(cable_of(port)) || is_untested;
    if (is_untested) coverage.gap.hosts.push_back(host);
    if (!is_untested && stage.requires_check(kSoakCheck)) keep_shortest(soaks_, host, coverage.shortest);
  }
  for (std::size_t i = 0; stage.tests_uplinks && i < is_seen.size(); ++i) {
    if (!is_seen[i] && is_cable_untested(id_at<CableId>(i))) coverage.gap.cables.push_back(id_at<CableId>(i));
  }
  coverage.gap.was_run = coverage.has_exchanged_parts || coverage.gap.hosts.size() < coverage.hosts ||
                         coverage.untested_cables < coverage.cables;
  coverage.gap.was_skipped =
      coverage.missing_checks.size() == checks.size() && skipped_stages_.contains(coverage.gap.stage);
  return coverage;
}

}  // namespace starctl
