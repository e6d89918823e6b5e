#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "evidence/job_records.h"

namespace starctl {

// The process that printed a line, as far as launcher and library prefixes identify it. The views point into the line.
struct LogSource {
  std::string_view host{};
  std::string_view pod{};
  std::string_view address{};
  std::optional<std::uint32_t> task{};  // srun's task, which is a whole node under torchrun
  std::optional<JobRank> rank{};
  std::optional<std::uint32_t> local_rank{};
  std::optional<std::uint32_t> pid{};
  std::string_view body{};  // the line after its prefixes, with its indentation

  bool is_a_process() const { return rank || local_rank || pid; }
  bool is_known() const { return is_a_process() || task || !host.empty() || !pod.empty(); }
  std::size_t hash() const;
};

LogSource log_source_of(std::string_view line);

bool is_an_address(std::string_view name);

// Without colours and other terminal codes.
std::string strip_colours(std::string_view line);

}  // namespace starctl
