#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"

namespace starctl {

// The resources that a look needs, below /nvue_v1. Only the first must be there.
std::vector<std::string> nvue_resources(Look look);

// Those of one port's physical layer, which the list of interfaces may lack.
std::vector<std::string> nvue_port_resources(std::string_view interfaces_json);

Result<PortTable> nvue_ports(const std::vector<Captured>& items);

// GET /nvue_v1/interface, or `nv show interface -o json`.
std::optional<Reading<PortTable>> read_nvue_interfaces(std::string_view text);

}  // namespace starctl
