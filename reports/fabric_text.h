#pragma once

#include <string>

#include "reports/model/run_result.h"
#include "reports/style.h"

namespace starctl {

std::string work_order_text(const CablingDiff& diff, const TextStyle& style);
std::string work_order_csv(const CablingDiff& diff);

// "12,284 cables as planned, 2 wrong, 2 unverified"
std::string cabling_counts(const CablingDiff& diff);

// These list both ends of each cable. For a large fabric they list only cables with a finding, unless verbose.
std::string link_table(const RunResult& run, const TextStyle& style);
std::string grade_table(const RunResult& run, const TextStyle& style);

}  // namespace starctl
