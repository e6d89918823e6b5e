#pragma once

#include <optional>
#include <string_view>

#include "devices/parsing/reading.h"
#include "evidence/benchmark_facts.h"

namespace starctl {

// all_reduce_perf and the rest, of any release, with srun's or mpirun's labels or without; several runs may follow
// each other.
std::optional<Reading<NcclTestResults>> read_nccl_tests(std::string_view text);

// Where a run starts that used other hosts or GPUs than the run before it.
std::vector<const char*> later_nccl_tests_jobs(std::string_view text);

}  // namespace starctl
