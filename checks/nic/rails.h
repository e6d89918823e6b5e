#pragma once

#include "evidence/network_facts.h"

// What a rail's routing must be, for the checks that judge it and for `configure`. Each rail has an address.
namespace starctl::checks {

bool rule_takes(const RoutingRule& rule, const Interface& rail);

// Empty where all is well.
std::string misrouting_of(const RoutingTables& tables, const Interface& rail,
                          const std::vector<const Interface*>& rails);

bool shares_subnet(const Interface& rail, const std::vector<const Interface*>& rails);
bool answers_for_its_own(const Ipv4Settings& settings);

}  // namespace starctl::checks
