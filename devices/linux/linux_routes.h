#pragma once

#include "devices/switches/switch_os.h"
#include "evidence/sweep_evidence.h"

namespace starctl {

// Queries of a Linux kernel's routing. SONiC and Cumulus keep their routes in the kernel too.

// The steps are for a switch's shell (devices/parsing/shell_steps.h), and the items are for a host's agent.
std::string route_table_steps();
std::vector<CaptureItem> route_table_items();
// Empty unless the tables were read to their end.
std::optional<std::vector<RouteRange>> read_route_tables(const std::vector<Captured>& items);

// Parses `ip -o route show dev PORT`, and returns the static routes that must be added again after the port was down.
// The kernel and routing daemons restore their own routes, and Linux keeps a route that uses several ports.
std::vector<std::string> static_routes_in(std::string_view output);

std::string next_hop_steps(const std::vector<RouteQuery>& queries);
// The egress interface for each query. It is empty where the kernel names none.
std::vector<std::string> read_next_hops(const std::vector<RouteQuery>& queries, const std::vector<Captured>& items);

}  // namespace starctl
