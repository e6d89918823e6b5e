#include "checks/catalogue.h"

#include "evidence/device_facts.h"

namespace starctl {
namespace checks {
#define STARCTL_CHECK(name) Check name();
#include "checks/catalogue.inc"
#undef STARCTL_CHECK
}  // namespace checks

namespace {

std::vector<Finding> judge_plan(const Inventory& inventory, bool only_blocking) {
  const auto everything = Scope::of(inventory, {});
  const ClusterFacts nothing;
  std::vector<Finding> findings;
  for (const Check* check : checks_of<PlanView>()) {
    if (!only_blocking || check->spec.weight == Weight::blocking)
      check->run(PlanView{{inventory, *everything, nothing}}, findings);
  }
  return findings;
}

}  // namespace

const std::vector<Check>& all_checks() {
  static const std::vector<Check> all = {
#define STARCTL_CHECK(name) checks::name(),
#include "checks/catalogue.inc"
#undef STARCTL_CHECK
  };
  return all;
}

const Check* find_check(std::string_view id) {
  const auto found = std::ranges::find(all_checks(), id, [](const Check& check) { return check.spec.id; });
  return found != all_checks().end() ? &*found : nullptr;
}

std::vector<Finding> lint(const Inventory& inventory) { return judge_plan(inventory, false); }

Outcome check_usable(const Inventory& inventory) {
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> failures;
  for (const Finding& finding : judge_plan(inventory, true)) {
    if (finding.status == Status::fail && failures.size() < kMostShown) failures.push_back(finding.observed);
  }
  if (failures.empty()) return Done{};
  return Error{join(failures, "\n"), "`starctl inventory check` lists all mistakes in the plan."};
}

}  // namespace starctl
