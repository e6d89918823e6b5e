#pragma once

#include "devices/host/capture_plan.h"
#include "evidence/network_facts.h"

// Routing rules, ARP settings and bonds.
namespace starctl {

void add_ip_items(std::vector<CaptureItem>& items);
// Reads the items `group`.rules and `group`.routes.
Result<RoutingTables> read_routing_tables(const std::vector<Captured>& items, const std::string& group = "ip");
void read_ip_settings(const std::vector<Captured>& items, DeviceFacts& facts);

}  // namespace starctl
