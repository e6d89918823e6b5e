#pragma once

#include <string>
#include <vector>

#include "checks/check.h"

namespace starctl {

// All but the checks that a stage keeps in its own directory, which playbooks/stages/catalogue.h adds.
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

// The plan's own mistakes, from the checks that need nothing else.
std::vector<Finding> lint(const Inventory& inventory);

// The mistakes that make a plan unfit to run against. Flaws of its design are none of them.
Outcome check_usable(const Inventory& inventory);

}  // namespace starctl
