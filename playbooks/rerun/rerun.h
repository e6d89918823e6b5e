#pragma once

#include "playbooks/run_directory.h"
#include "reports/model/run_result.h"

namespace starctl {

// The part of a stored run that must be done again.
struct Rerun {
  std::vector<std::string> passed_stages{};
  Selection selection{};
  bool is_needed = false;
  bool needs_apply = false;  // without --apply, the failed step would be skipped and the rerun would pass
};

// Selects the failed hosts, and some that passed to serve as traffic partners and as a baseline.
Rerun parts_to_rerun(const StoredRun& run);

// A cluster's recently failed flows are kept in the state directory, so that later sweeps probe them again. Without
// that file, a report shows the earlier loss as not tested again, until `--rerun-failed` repeats its run.
std::string failed_flows_file(const std::string& state_dir, const std::string& cluster);
std::vector<FlowName> read_failed_flows(const std::string& file);
void add_failed_flows(const std::string& file, const RunResult& result);
std::vector<FlowName> failed_flows_of(const RunResult& result);

}  // namespace starctl
