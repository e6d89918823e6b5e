#include "checks/check.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_run_complete(const WholeRunView& cluster, Findings& findings) {
  std::vector<Error> gaps;
  for (const auto& [stage, end] : cluster.facts.stages) {
    if (end == StageEnd::finished) continue;
    const char* what = end == StageEnd::interrupted ? "was interrupted" : "never started";
    gaps.push_back({fmt::format("the stage '{}' {}", stage, what), "Run again."});
  }
  if (cluster.facts.storage_failure) gaps.push_back(*cluster.facts.storage_failure);

  for (const DeviceId device : cluster.scope.devices()) {
    const auto& lost = cluster.facts[device].lost;
    if (!cluster.inventory[device].has_login()) continue;
    for (const Error& gap : gaps) findings.on(device).error(gap);
    if (lost) findings.on(device).error(*lost);
    if (gaps.empty() && !lost && cluster.facts[device].login) findings.on(device).pass("every stage finished");
  }
}

}  // namespace

Check run_complete() {
  return {{.id = "run.complete",
           .summary = "every stage finished, no host was lost during the run, and the evidence was stored",
           .reads = "The run's own records.",
           .why = "A check that an interrupted run did not reach has not passed.",
           .remedy = "Run again.",
           .can_be_waived = false},
          judge_run_complete};
}

}  // namespace starctl::checks
