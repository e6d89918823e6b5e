#pragma once

#include <string>
#include <vector>

#include "checks/check.h"

namespace starctl {

const std::vector<Check>& all_checks();
const Check* find_check(std::string_view id);
std::vector<std::string> check_ids();

// Runs one judge. A judge that throws, or says nothing of a host that it should have read, yields an error.
void run_check(const Check& check, const Cluster& cluster, std::vector<Finding>& into);

// The plan's own mistakes, from the checks that need nothing else.
std::vector<Finding> lint(const Inventory& inventory);

// The mistakes that make a plan unfit to run against. Flaws of its design are none of them.
Outcome check_usable(const Inventory& inventory);

}  // namespace starctl
