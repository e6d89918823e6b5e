#pragma once

#include <string>
#include <vector>

#include "playbooks/run_plan.h"
#include "reports/model/report.h"

namespace starctl {

// Writes the result, the hashes and the HTML report into a finished run's directory.
Outcome finish_run_dir(const RunPlan& plan, const RunResult& result, std::vector<Asset> assets,
                       std::string_view result_json);

struct ReportRequest {
  std::vector<std::string> runs;
  std::string compared_with{};
  std::string waivers{};
  bool redacts = false;
};

// Evaluates each run again from its evidence. Only one run is in memory at a time.
Result<RunReport> report_stored_runs(const ReportRequest& request);

}  // namespace starctl
