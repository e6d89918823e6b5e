#pragma once

#include <string>
#include <vector>

#include "playbooks/run_plan.h"
#include "reports/model/report.h"

namespace starctl {

// Leaves the result, the seal and the report in a finished run's folder.
Outcome finish_run_folder(const RunPlan& plan, const RunResult& result, std::vector<Asset> assets,
                          std::string_view result_json);

struct ReportRequest {
  std::vector<std::string> runs;
  std::string compared_with{};
  std::string waivers{};
  bool redacts = false;
};

// Judges each run again from its evidence, one at a time.
Result<RunReport> report_stored_runs(const ReportRequest& request);

}  // namespace starctl
