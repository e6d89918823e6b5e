#include "playbooks/judge/judge.h"

#include "checks/catalogue.h"
#include "checks/link/grading.h"
#include "checks/load/transfer_grades.h"
#include "core/dates.h"
#include "devices/switches/fabric_survey.h"
#include "devices/switches/port_rises.h"
#include "diagnose/assessment.h"
#include "diagnose/cluster_verdict.h"
#include "diagnose/flapped.h"
#include "diagnose/harmed_flows.h"
#include "playbooks/judge/conclusion.h"
#include "playbooks/judge/interference.h"
#include "playbooks/judge/link_figures.h"
#include "playbooks/judge/measurements.h"
#include "playbooks/still_counters.h"

namespace starctl {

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
  cluster.context = {&plan_.profiles,          plan_.playbook.profiles == ProfileNeed::required,
                     plan_.manifest.local,     false,
                     plan_.manifest.container, parse_time(plan_.manifest.started),
                     plan_.manifest.apply};
  std::erase_if(cluster.switches, [&](DeviceId id) { return !facts_[id].login; });
  if (stage.applies_load()) cluster.load = &stage.load;
  cluster.max_loss = stage.sweep.max_loss;
  return cluster;
}

void Judge::prepare_load_stage(const Stage& stage, TransferGrades& grades, Cluster& cluster,
                               std::vector<Finding>& findings) {
  if (facts_.load.busy.contains(stage.name)) cluster.busy = &facts_.load.busy.at(stage.name);
  if (stage.kind == StageKind::rdma) cluster.transfer_grades = &(grades = grade_transfers(cluster));
  if (stage.kind == StageKind::soak)
    cluster.rises = port_rises(plan_.inventory, plan_.scope, facts_, Look::soak_start, Look::soak_end);
  run_check(*find_check("load.idle"), cluster, findings);
}

std::vector<Finding> Judge::judge(const Stage& stage) {
  const StageEnd end = facts_.stages.at(stage.name);
  StageResult& record = result_.stages.emplace_back(StageResult{stage.name, end});
  record.tests_trunks = stage.reads_links() || stage.kind == StageKind::sweep;
  for (const Check* check : stage.checks) record.checks.emplace_back(check->spec.id);
  if (end == StageEnd::not_started) return {};

  Cluster cluster = cluster_for(stage);
  std::optional<FabricView> view;
  if (stage.reads_links()) prepare_link_stage(stage, view, cluster);
  if (stage.kind == StageKind::sweep) {
    fabric_ = assess_fabric(SweepGround(plan_.inventory, plan_.scope, facts_, hosts_), facts_, stage.sweep);
    for (CableMeasurement& cable : fabric_->cables) {
      if (end == StageEnd::interrupted) cable.obstacle = {"the sweep was cut short", "Run again."};
    }
    cluster.fabric = &*fabric_;
    result_.harmed_flows = harmed_flows_in(plan_.inventory, facts_.sweep, *fabric_);
    result_.flows_probed_again = flows_probed_again(plan_.inventory, facts_.sweep);
  }
  std::vector<Finding> findings;
  TransferGrades grades;
  if (stage.applies_load()) prepare_load_stage(stage, grades, cluster, findings);
  record.hosts = cluster.hosts;
  if (cluster.busy != nullptr) std::erase_if(record.hosts, [&](DeviceId host) { return cluster.busy->contains(host); });
  for (const Check* check : stage.checks) run_check(*check, cluster, findings);
  explain_gaps(findings);
  if (plan_.manifest.command == "diagnose") excuse_isolated_ports(plan_.inventory, facts_, findings);
  if (facts_.interference) excuse_findings(*facts_.interference, findings);
  if (const auto started = cluster.context.now)
    apply_waivers(plan_.playbook.waivers, plan_.inventory, std::chrono::floor<std::chrono::days>(*started), findings);
  leave_out_blocked(findings, &stage != &plan_.playbook.stages.back());
  return findings;
}

std::vector<DeviceId> Judge::connected_hosts() const {
  auto hosts = plan_.scope.hosts();
  std::erase_if(hosts, [&](DeviceId host) { return !facts_[host].login; });
  return hosts;
}

void Judge::prepare_link_stage(const Stage& stage, std::optional<FabricView>& view, Cluster& cluster) {
  const Inventory& inventory = plan_.inventory;
  cluster.view = &view.emplace(
      view_fabric(inventory, plan_.scope, facts_, stage.kind == StageKind::cabling ? Look::cabling : Look::health));
  if (facts_.interference) excuse_missing_cables(*facts_.interference, view->cabling);
  cluster.hosts = connected_hosts();
  cluster.limits = stage.limits;
  if (stage.kind == StageKind::cabling) {
    result_.cabling = view->cabling;
    return;
  }
  mark_still_counters(plan_, facts_, *view);
  if (!facts_.job.empty()) flapped_ = flapped_cables(inventory, *view);
  if (plan_.manifest.command == "probe-links") result_.links = link_rows(inventory, *view);
  result_.bit_errors = rates_in_service(inventory, *view, stage.limits);
  if (facts_.prbs.plans.empty()) return;
  FabricView during_test = view_fabric(inventory, plan_.scope, facts_, Look::fec);
  mark_still_counters(plan_, facts_, during_test);
  result_.grades = grade_cables(inventory, facts_.prbs, during_test, stage.limits);
  result_.is_dry_run = !plan_.manifest.apply;
  cluster.grades = result_.grades;
  add_tested_rates(result_.grades, result_.bit_errors);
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
    const Check* check = finding.status < Status::error ? nullptr : find_check(finding.check);
    if (check == nullptr) continue;
    const CheckSpec& spec = check->spec;
    // An unknown port may yet work; without a login nothing can.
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

RunResult Judge::conclude(std::vector<Finding> findings) {
  result_.findings = std::move(findings);
  // That the run itself went well does not make up for having examined nothing.
  Overall of_stages = overall_of(result_.findings);
  // Nor does a login, for a command whose one measurement applied to nothing.
  const auto is_measured = [](const Finding& each) {
    return each.status != Status::skip && !each.check.ends_with(".reachable");
  };
  if (of_stages == Overall::pass && plan_.manifest.command.starts_with("probe-") &&
      std::none_of(result_.findings.begin(), result_.findings.end(), is_measured))
    of_stages = Overall::incomplete;
  run_check(*find_check("run.complete"), {plan_.inventory, plan_.scope, facts_}, result_.findings);
  result_.overall = of_stages == Overall::pass ? overall_of(result_.findings) : of_stages;
  result_.measurements = measurements_of(plan_.inventory, facts_.load);
  if (plan_.playbook.stages.back().kind == StageKind::ping)
    result_.measurements.flows = flow_rows(plan_.inventory, facts_);
  if (plan_.playbook.stages.back().ping.table) result_.measurements.flows = path_table(result_.measurements.flows);
  for (const auto& stage : plan_.manifest.skipped_stages)
    result_.untested.push_back({plan_.inventory.name, fmt::format("the stage '{}' was skipped", stage)});
  if (!plan_.manifest.repeats.empty())
    result_.untested.push_back(
        {plan_.inventory.name, fmt::format("what passed in {} was not repeated", plan_.manifest.repeats)});
  if (!facts_.load.busy.empty() && result_.overall != Overall::fail) result_.overall = Overall::refused;
  // Once links have been taken down, "refused" would say that nothing was touched.
  const bool is_untouched_test = plan_.manifest.command == "probe-prbs" && facts_.prbs.ends.empty();
  if (!facts_.prbs.refusals.empty() && (result_.overall != Overall::fail || is_untouched_test))
    result_.overall = Overall::refused;
  if (plan_.manifest.command != "diagnose") return std::move(result_);

  const bool is_sweep_disturbed = facts_.interference && facts_.interference->ports.empty();
  ClusterCase cluster =
      case_against(plan_.inventory, facts_, fabric_ && !is_sweep_disturbed ? &*fabric_ : nullptr, result_.findings);
  cluster.flapped = std::move(flapped_);
  conclude_diagnosis(plan_, facts_, std::move(cluster), result_);
  return std::move(result_);
}

RunResult judge_run(const RunPlan& plan, const ClusterFacts& facts) {
  Judge judge(plan, facts);
  std::vector<std::vector<Finding>> of_stages;
  std::size_t count = 1;  // run.complete's
  for (const Stage& stage : plan.playbook.stages) count += of_stages.emplace_back(judge.judge(stage)).size();
  std::vector<Finding> findings;
  findings.reserve(count);
  for (auto& own : of_stages) std::ranges::move(std::exchange(own, {}), std::back_inserter(findings));
  return judge.conclude(std::move(findings));
}

Result<RunResult> judge_stored(const RunPlan& plan, const ClusterFacts& facts) {
  return plan.manifest.offline ? judge_offline(plan, facts) : judge_run(plan, facts);
}

}  // namespace starctl
