#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"

namespace starctl {

// NVUE is the REST API of Cumulus Linux. Returns the paths below /nvue_v1 to fetch. Only the first must exist.
std::vector<std::string> nvue_resources(ReadKind read_kind);

// Further resources, found in the list of interfaces: each port's PHY and transceiver, and each VRF's BGP peers.
std::vector<std::string> nvue_port_resources(std::string_view interfaces_json);

Result<PortTable> nvue_ports(const std::vector<Captured>& items);

// Parses GET /nvue_v1/interface, or `nv show interface -o json`.
std::optional<Reading<PortTable>> read_nvue_interfaces(std::string_view text);

}  // namespace starctl
