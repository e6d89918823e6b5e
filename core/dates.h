#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace starctl {

std::optional<std::chrono::sys_days> parse_date(std::string_view text);  // 2026-12-25

// RFC 3339, with or without a fraction or a zone.
std::optional<std::chrono::sys_seconds> parse_time(std::string_view text);

std::string to_string(std::chrono::sys_days day);

}  // namespace starctl
