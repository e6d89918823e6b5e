#pragma once

#include "checks/baseline.h"

namespace starctl::checks {

// False, after a skip, for a host with no BMC in the inventory.
bool has_bmc(const Host& host);

// `upper` tells whether the parts' limits lie above their readings.
void judge_bmc_parts(const Host& host, const Fact<std::vector<BmcPart>>& parts, std::string_view noun, bool upper);

}  // namespace starctl::checks
