#pragma once

#include <optional>
#include <string_view>

#include "devices/parsing/reading.h"
#include "evidence/benchmark_facts.h"

namespace starctl {

// Reads ib_write_bw, ib_read_lat and the other perftest tools. The server's and the client's output may be interleaved.
std::optional<Reading<PerftestResults>> read_perftest(std::string_view text);

// Where the second and later runs start, if several follow each other.
std::vector<const char*> later_perftest_runs(std::string_view text);

}  // namespace starctl
