#include "playbooks/judge/conclusion.h"

#include "checks/catalogue.h"
#include "core/dates.h"
#include "diagnose/isolation_advice.h"
#include "diagnose/job_hosts.h"
#include "diagnose/job_verdict.h"
#include "diagnose/recorded.h"

namespace starctl {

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

}  // namespace starctl
