#pragma once

#include "checks/baseline.h"

namespace starctl::checks {

// Reports a skip and returns false if the inventory names no BMC for the host.
bool has_bmc(const Host& host);

// Whether a reading must stay below its thresholds (upper) or above them (lower).
enum class Limits : std::uint8_t { upper, lower };
void judge_bmc_parts(const Host& host, const Fact<std::vector<BmcPart>>& parts, std::string_view noun,
                     Limits limits = Limits::upper);

}  // namespace starctl::checks
