#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "core/capture.h"

namespace starctl::agent {

struct CommandLimits {
  Clock::time_point deadline;
  const std::atomic<bool>& stop;
  std::size_t max_output = kMaxCapturedBytes;
};

// Runs a program in a process group of its own, which is killed at the deadline.
Captured run_command(const std::vector<std::string>& arguments, std::string_view input, const CommandLimits& limits);

// Root is reached through sudo without a password, then with one.
Captured run_as(Privilege privilege, const std::vector<std::string>& arguments,
                const std::optional<std::string>& sudo_password, const CommandLimits& limits);

}  // namespace starctl::agent
