#include "playbooks/judge/judge.h"

#include <algorithm>

#include "checks/catalogue.h"
#include "checks/load/load_views.h"
#include "core/dates.h"
#include "diagnose/cluster_verdict.h"
#include "diagnose/isolation_advice.h"
#include "diagnose/job_hosts.h"
#include "diagnose/job_verdict.h"
#include "diagnose/recorded.h"
#include "playbooks/judge/shut_links.h"
#include "reports/model/run_result.h"

namespace starctl {
namespace {

// Sets the verdict and the overall result of a diagnosis. If it has a job, the verdict is about that job.
void conclude_diagnosis(const RunPlan& plan, const ClusterFacts& facts, ClusterAssessment cluster, RunResult& result) {
  const std::string rerun = "starctl diagnose " + plan.manifest.access_flags;
  if (facts.job.empty()) {
    result.verdict = reach_verdict(plan.inventory, cluster, result.findings, rerun);
  } else {
    const JobReading job =
        read_job(facts.job, aliases_in(plan.inventory, &facts), parse_time(plan.manifest.started).value_or(LogTime()));
    result.verdict = reach_job_verdict(plan.inventory, facts, std::move(cluster), result.findings, job, rerun);
  }
  const std::string& flags = plan.manifest.change_flags;
  add_isolations(plan.inventory.operations.guards, flags.empty() ? "-i INVENTORY" : flags, *result.verdict);
  result.overall = Overall::fail;
  if (result.verdict->kind == VerdictClass::healthy && result.verdict->beside.empty()) result.overall = Overall::pass;
  if (result.verdict->kind == VerdictClass::undetermined) result.overall = Overall::incomplete;
}

}  // namespace

Judge::Judge(const RunPlan& plan, const ClusterFacts& facts)
    : plan_(plan), facts_(facts), result_{plan.inventory.name} {
  for (const DeviceId id : plan.scope.devices()) {
    const Device& device = plan.inventory[id];
    if (device.is_planned()) {
      result_.untested.push_back({device.name, "planned"});
    } else if (device.os == Os::none) {
      result_.untested.push_back({device.name, "never contacted (os: none)"});
    } else if (device.is_host()) {
      hosts_.push_back(id);
    }
  }
}

Cluster Judge::cluster_for(const Stage& stage) const {
  Cluster cluster{plan_.inventory, plan_.scope, facts_, hosts_, plan_.scope.switches()};
  cluster.context = {.profiles = &plan_.profiles,
                     .profile_required = plan_.playbook.profiles == ProfileNeed::required,
                     .local = plan_.manifest.local,
                     .container = plan_.manifest.container,
                     .now = parse_time(plan_.manifest.started),
                     .apply = plan_.manifest.apply};
  const auto has_no_login = [&](DeviceId id) { return !facts_[id].login; };
  if (stage.traits().reads_links) {
    // Take back the hosts that earlier stages left out. If a port is down, its cable is the one most worth reading.
    cluster.hosts = plan_.scope.hosts();
    std::erase_if(cluster.hosts, has_no_login);
  }
  std::erase_if(cluster.switches, has_no_login);
  return cluster;
}

std::vector<Finding> Judge::judge(const Stage& stage) {
  StageResult& record = result_.stages.emplace_back(StageResult{
      .name = stage.name, .end = facts_.stages.at(stage.name), .tests_uplinks = stage.traits().tests_uplinks});
  for (const Check* check : stage.checks) record.checks.emplace_back(check->spec.id);
  if (record.end == StageEnd::not_started) return {};

  std::vector<Finding> findings;
  Assessment assessment{plan_, stage, cluster_for(stage), result_, diagnosis_, findings};
  if (const auto busy = facts_.load.busy.find(stage.name); busy != facts_.load.busy.end()) {
    for (const Check* check : checks_of<BusyHostsView>())
      check->run(BusyHostsView{assessment.cluster, busy->second}, findings);
    std::erase_if(assessment.cluster.hosts, [&](DeviceId host) { return busy->second.contains(host); });
  }
  record.hosts = assessment.cluster.hosts;
  stage.type->judge(stage.settings, assessment);

  explain_gaps(findings);
  if (plan_.manifest.purpose.gives_verdict) excuse_isolated_ports(plan_.inventory, facts_, findings);
  if (facts_.interference) excuse_down_links(*facts_.interference, findings);
  if (const auto started = assessment.cluster.context.now)
    apply_waivers(plan_.playbook.waivers, plan_.inventory, std::chrono::floor<std::chrono::days>(*started), findings);
  leave_out_blocked(findings, &stage != &plan_.playbook.stages.back());
  return findings;
}

void Judge::explain_gaps(std::vector<Finding>& findings) const {
  for (Finding& finding : findings) {
    const auto device =
        finding.cause == ErrorKind::not_collected ? plan_.inventory.find_device(finding.device) : std::nullopt;
    if (!device) continue;
    const Error why = facts_[*device].lost.value_or(Error{"the run ended before this was read", "Run again."});
    finding.observed = why.message;
    if (!why.remedy.empty()) finding.remedy = why.remedy;
  }
}

void Judge::leave_out_blocked(const std::vector<Finding>& findings, bool stages_follow) {
  std::map<std::string, std::string> reasons;
  for (const Finding& finding : findings) {
    if (finding.status < Status::error) continue;
    const CheckSpec& spec = *finding.spec;
    // A port that could not be read may still work, so an error blocks a host only if its login failed.
    if (spec.weight != Weight::blocking || (finding.status == Status::error && spec.needs != Needs::login)) continue;
    reasons.try_emplace(finding.device, fmt::format("did not pass {}{}{}", finding.check,
                                                    finding.component.empty() ? "" : " on ", finding.component));
  }
  std::erase_if(hosts_, [&](DeviceId host) {
    const auto reason = reasons.find(plan_.inventory[host].name);
    if (reason != reasons.end() && stages_follow) result_.left_out.push_back({reason->first, reason->second});
    return reason != reasons.end();
  });
}

Overall Judge::overall_with_run_checks() {
  const RunPurpose& purpose = plan_.manifest.purpose;
  std::vector<Finding>& findings = result_.findings;
  // The stages' own findings are summed up first, so that a pass of run.complete cannot hide that they measured
  // nothing.
  Overall overall = overall_of(findings);
  const auto is_measured = [](const Finding& each) {
    return each.status != Status::skip && each.spec->needs != Needs::login;
  };
  if (overall == Overall::pass && purpose.needs_measurement && std::ranges::none_of(findings, is_measured))
    overall = Overall::incomplete;
  for (const Check* check : checks_of<WholeRunView>())
    check->run(WholeRunView{{plan_.inventory, plan_.scope, facts_}}, findings);
  if (overall == Overall::pass) overall = overall_of(findings);

  const bool was_prbs_refused = !facts_.prbs.refusals.empty();
  if (overall != Overall::fail) return was_prbs_refused || !facts_.load.busy.empty() ? Overall::refused : overall;
  // `probe prbs` ends as refused, even with a failure, but only if it has taken no link down yet.
  return was_prbs_refused && purpose.only_tests_bit_errors && facts_.prbs.ends.empty() ? Overall::refused : overall;
}

RunResult Judge::conclude(std::vector<Finding> findings) {
  result_.findings = std::move(findings);
  result_.overall = overall_with_run_checks();
  for (const auto& stage : plan_.manifest.skipped_stages)
    result_.untested.push_back({plan_.inventory.name, fmt::format("the stage '{}' was skipped", stage)});
  if (!plan_.manifest.repeats.empty())
    result_.untested.push_back(
        {plan_.inventory.name, fmt::format("what passed in {} was not repeated", plan_.manifest.repeats)});
  if (!plan_.manifest.purpose.gives_verdict) return std::move(result_);

  // Interference that names no ports may have shut any link, so the sweep's loss proves nothing.
  const bool is_sweep_disturbed = facts_.interference && facts_.interference->ports.empty();
  const FabricFacts* fabric = diagnosis_.fabric && !is_sweep_disturbed ? &*diagnosis_.fabric : nullptr;
  ClusterAssessment cluster = assess_cluster(plan_.inventory, facts_, fabric, result_.findings);
  cluster.flapped = std::move(diagnosis_.flapped);
  conclude_diagnosis(plan_, facts_, std::move(cluster), result_);
  return std::move(result_);
}

RunResult judge_run(const RunPlan& plan, const ClusterFacts& facts) {
  Judge judge(plan, facts);
  std::vector<std::vector<Finding>> of_stages;
  std::size_t count = 1;  // one more for run.complete
  for (const Stage& stage : plan.playbook.stages) count += of_stages.emplace_back(judge.judge(stage)).size();
  std::vector<Finding> findings;
  findings.reserve(count);
  for (auto& own : of_stages) std::ranges::move(std::exchange(own, {}), std::back_inserter(findings));
  return judge.conclude(std::move(findings));
}

Result<RunResult> judge_offline(const RunPlan& plan, const ClusterFacts& facts) {
  RunResult result{plan.inventory.name};
  auto cluster = plan.manifest.probes.empty() ? ClusterAssessment{}
                                              : assess_recorded_probes(plan.inventory, plan.scope, plan.manifest.probes,
                                                                       facts.recorded_probes, result.findings);
  if (!cluster) return cluster.error();
  if (const auto& failure = facts.storage_failure)
    result.findings.push_back({.check = "run.complete",
                               .status = Status::error,
                               .device = "the run",
                               .observed = failure->message,
                               .remedy = failure->remedy,
                               .spec = &find_check("run.complete")->spec});
  conclude_diagnosis(plan, facts, std::move(*cluster), result);
  return result;
}

Result<RunResult> judge_stored(const RunPlan& plan, const ClusterFacts& facts) {
  return plan.manifest.offline ? judge_offline(plan, facts) : judge_run(plan, facts);
}

}  // namespace starctl
