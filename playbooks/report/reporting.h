#pragma once

#include <string>
#include <vector>

#include "playbooks/run_plan.h"
#include "reports/merge/judged_run.h"
#include "reports/model/verification.h"

namespace starctl {

// What a report needs from a run's facts, beside its result. The facts themselves are most of a run's memory.
struct RunDigest {
  std::vector<Asset> assets{};
  Effort effort{};
};
RunDigest digest_for_report(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result);

// Writes the result, the hashes and the HTML report into a finished run's directory.
Outcome finish_run_dir(const RunPlan& plan, const RunResult& result, RunDigest digest, std::string_view result_json);

struct ReportRequest {
  std::vector<std::string> runs;
  std::string compared_with{};
  std::string waivers{};
  std::string terms{};
  bool redacts = false;
};

// Evaluates each run again from its evidence. Only one run is in memory at a time.
Result<RunReport> report_stored_runs(const ReportRequest& request);

// The request's `runs` are run directories and report files.
Result<Verification> verify_reports(const ReportRequest& request);

}  // namespace starctl
