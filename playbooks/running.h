#pragma once

#include "playbooks/report/reporting.h"
#include "playbooks/run_request.h"
#include "reports/model/report.h"

namespace starctl {

struct FinishedRun {
  RunResult result;
  RunDigest digest{};
  std::string rendered{};  // the cache for json()

  const std::string& json();  // rendered only once: it is slow to make, and is both stored and printed
};
Result<FinishedRun> finished(Result<RunResult> result);

// Plans, runs and stores a playbook or a rerun. With --from, it evaluates a stored run again instead.
Result<FinishedRun> run_requested(const std::string& command, const std::string& default_playbook,
                                  const RunRequest& request, Progress& progress);

// Writes the result, the checksums and the report. A replay can make them again, so a failure is only a warning.
void store_result(const RunPlan& plan, FinishedRun& run, Progress& progress);

}  // namespace starctl
