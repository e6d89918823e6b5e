#pragma once

#include "reports/model/report.h"
#include "reports/model/run_result.h"

namespace starctl {

// Sets the result and the acceptance of a merged report, with the reasons for them.
void decide_acceptance(RunReport& report);

// Adds a diagnosis of logs or recorded probes to the reasons. If it did not pass, the report does not pass.
void add_offline_diagnosis(const RunSummary& run, const RunResult& diagnosis, RunReport& report);

}  // namespace starctl
