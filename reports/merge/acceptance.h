#pragma once

#include "reports/model/report.h"
#include "reports/model/run_result.h"

namespace starctl {

// Gives a merged report its result, its acceptance and the reasons for them.
void decide_acceptance(RunReport& report);

// A diagnosis that cannot be merged is quoted, and what it leaves open keeps the report from passing.
void add_beside(const RunSummary& run, const RunResult& diagnosis, RunReport& report);

}  // namespace starctl
