#pragma once

#include "reports/model/run_result.h"

namespace starctl {

// A cluster's recently failed flows are kept in the state directory, so that its next sweeps probe them again. The file
// is only an aid: without it a loss reads as not tested again, until `--rerun-failed` names its run.

std::string failed_flows_file(const std::string& state_folder, const std::string& cluster);
std::vector<FlowName> read_failed_flows(const std::string& file);
void add_failed_flows(const std::string& file, const RunResult& result);

std::vector<FlowName> failed_flows_of(const RunResult& result);

}  // namespace starctl
