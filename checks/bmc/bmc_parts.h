#pragma once

#include "checks/baseline.h"

namespace starctl::checks {

// False, after a skip, for a host with no BMC in the inventory.
bool has_bmc(const Host& host);

// The worse of the BMC's own word and what the reading's limits say. `upper` tells which side those are on.
Health health_of(const BmcPart& part, bool upper);

void judge_bmc_parts(const Host& host, const Fact<std::vector<BmcPart>>& parts, std::string_view noun, bool upper);

}  // namespace starctl::checks
