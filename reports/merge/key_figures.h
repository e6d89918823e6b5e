#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/report.h"

namespace starctl {

// Returns the measurement that best sums up a term with these checks, such as "slowest port 391 Gb/s".
std::optional<std::string> key_figure(const RunReport& report, const std::vector<std::string>& checks);

}  // namespace starctl
