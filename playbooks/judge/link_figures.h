#pragma once

#include "checks/link/link_report.h"
#include "evidence/fabric_view.h"

// What a report shows of the links, beside their findings.
namespace starctl {

std::vector<LinkRow> link_rows(const Inventory& inventory, const FabricView& view);
std::vector<BitErrorRate> rates_in_service(const Inventory& inventory, const FabricView& view,
                                           const LinkLimits& limits);
void add_tested_rates(const std::vector<GradedCable>& grades, std::vector<BitErrorRate>& rates);

}  // namespace starctl
