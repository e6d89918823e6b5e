#pragma once

#include <string>

namespace starctl {

// A timed line on stderr, for -v.
void log_detail(const std::string& message);

}  // namespace starctl
