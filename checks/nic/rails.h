#pragma once

#include "evidence/network_facts.h"

// The routing rules for rails, shared by the checks and `configure`. Every rail passed in must have an address.
namespace starctl::checks {

bool rule_takes(const RoutingRule& rule, const Interface& rail);  // whether the `ip rule` matches the rail's traffic

// Describes what is wrong with the rail's routing. Empty if the routing is correct.
std::string misrouting_of(const RoutingTables& tables, const Interface& rail,
                          const std::vector<const Interface*>& rails);

bool shares_subnet(const Interface& rail, const std::vector<const Interface*>& rails);
bool answers_for_its_own(const Ipv4Settings& settings);  // whether ARP is answered only for the interface's own address

}  // namespace starctl::checks
