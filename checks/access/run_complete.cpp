#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  bool complete = true;
  const auto gap = [&](Findings::Subject subject, const Error& why) {
    complete = false;
    std::move(subject).error(why);
  };
  for (const auto& [stage, end] : cluster.facts.stages) {
    if (end == StageEnd::finished) continue;
    gap(findings.on_cluster(stage),
        {concat("the stage '", stage, end == StageEnd::interrupted ? "' was cut short" : "' never started"),
         "Run again."});
  }
  for (const DeviceId host : cluster.scope.hosts()) {
    if (const auto& lost = cluster.facts[host].lost) gap(findings.on(host), *lost);
  }
  if (const auto& failure = cluster.facts.storage_failure) gap(findings.on_cluster("run folder"), *failure);
  if (complete) findings.on_cluster().pass("every stage finished");
}

}  // namespace

Check run_complete() {
  return {{.id = "run.complete",
           .needs = Needs::whole_run,
           .weight = Weight::fault,
           .summary = "every stage finished, no host was lost on the way, and the evidence was stored",
           .reads = "The run's own records.",
           .why = "What an interrupted run did not get to has not passed.",
           .remedy = "Run again."},
          judge};
}

}  // namespace starctl::checks
