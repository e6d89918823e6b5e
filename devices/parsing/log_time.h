#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace starctl {

// As a host's wall clock showed it. Zones are ignored, since most lines of a job's log have none.
using LogTime = std::chrono::sys_seconds;

struct Stamp {
  LogTime time{};
  bool has_year = true;

  // In the year that puts it nearest, where it has none.
  LogTime near(LogTime reference) const;
};

// ISO's, syslog's, `dmesg -T`'s and PyTorch's.
std::optional<Stamp> stamp_in(std::string_view line);

// Plain dmesg's "[12345.678901]".
std::optional<std::chrono::seconds> uptime_in(std::string_view body);

}  // namespace starctl
