#pragma once

#include <vector>

#include "checks/check.h"

namespace starctl {

// Every check except those in a stage's own directory. playbooks/stages/catalogue.h adds those.
const std::vector<Check>& all_checks();
const Check* find_check(std::string_view id);

// The checks that take this view.
template <class View>
std::vector<const Check*> checks_of() {
  std::vector<const Check*> checks;
  for (const Check& check : all_checks()) {
    if (check.takes<View>()) checks.push_back(&check);
  }
  return checks;
}

// Runs the checks that need only the plan.
std::vector<Finding> lint(const Inventory& inventory);

// Fails if the plan has mistakes that make it unusable. Weaknesses in its design do not count.
Outcome check_usable(const Inventory& inventory);

}  // namespace starctl
