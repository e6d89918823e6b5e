#pragma once

#include <optional>
#include <string_view>

#include "devices/parsing/reading.h"
#include "evidence/benchmark_facts.h"

namespace starctl {

// Reads all_reduce_perf and the other nccl-tests of any release, with or without the labels of srun or mpirun. The text
// may contain several runs.
std::optional<Reading<NcclTestResults>> read_nccl_tests(std::string_view text);

// Where a run starts that used other hosts or GPUs than the run before it.
std::vector<const char*> later_nccl_tests_jobs(std::string_view text);

}  // namespace starctl
