#pragma once

#include <string_view>

#include "devices/isolation.h"

namespace starctl {

constexpr const char* kSlurmNodesCommand = "scontrol --all --oneliner show nodes";
constexpr const char* kSlurmJobsCommand =
    "squeue --all --noheader --states=running,suspended,configuring,completing --format='%i|%N|%u|%j'";

// Parses the output of those two commands.
Result<SchedulerState> read_slurm_state(std::string_view nodes, std::string_view jobs);

}  // namespace starctl
