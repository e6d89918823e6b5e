#pragma once

#include "reports/model/report.h"
#include "reports/model/run_result.h"

namespace starctl {

// Sets the result and the acceptance of a merged report, with the reasons for them.
void decide_acceptance(RunReport& report);

// Quotes a diagnosis that has no stages to merge. If that diagnosis did not pass, the report does not pass.
void add_offline_diagnosis(const RunSummary& run, const RunResult& diagnosis, RunReport& report);

}  // namespace starctl
