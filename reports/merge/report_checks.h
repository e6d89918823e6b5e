#pragma once

#include <span>
#include <vector>

#include "reports/model/report.h"

// Checks that look at all runs of a report together.
namespace starctl {

std::span<const CheckSpec> report_check_specs();

// Returns only problems.
std::vector<Finding> run_report_checks(const RunReport& report);

}  // namespace starctl
