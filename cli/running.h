#pragma once

#include "cli/run_flags.h"
#include "reports/model/report.h"

// Runs a command's playbook, or judges a stored run again; then stores and prints the result.
namespace starctl {

// Its JSON is both stored and printed, and is costly to make.
struct FinishedRun {
  RunResult result;
  std::vector<Asset> assets{};
  std::string rendered{};

  const std::string& json();
};
Result<FinishedRun> finished(Result<RunResult> result);

Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags);
// The same, without printing.
Result<FinishedRun> result_of(const std::string& command, const std::string& default_playbook, const RunFlags& flags);

Result<Exit> print(FinishedRun& run, const OutputFlags& output);
// With the seal and the report. They only save a replay, so failing to write them changes no result.
void store_result(const RunPlan& plan, FinishedRun& run);

}  // namespace starctl
