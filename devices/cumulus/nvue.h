#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"
#include "devices/switches/switch_os.h"

namespace starctl {

// NVUE is the REST API of Cumulus Linux. Returns the paths below /nvue_v1 to fetch. Only the first must exist.
std::vector<std::string> nvue_resources(ReadKind read_kind);

// Further resources, found in the list of interfaces: each port's counters, PHY and transceiver, and each VRF's BGP
// peers.
std::vector<std::string> nvue_port_resources(ReadKind read_kind, std::string_view interfaces_json);

Result<ApiReply> get_nvue_resource(SwitchApi& api, const std::string& resource);

// NVUE may merge interfaces with the same settings into one key, such as bond1,swp1-2,5-6 or swp9s0-3. Returns them
// all.
std::vector<std::string> nvue_interfaces_in(std::string_view key);

// The physical port: swp1 for swp1s0.
inline std::string nvue_cage_of(const std::string& port) { return port.substr(0, port.find('s', 1)); }

Result<PortTable> nvue_ports(const std::vector<Captured>& items);

// Parses GET /nvue_v1/interface, or `nv show interface -o json`.
std::optional<Reading<PortTable>> read_nvue_interfaces(std::string_view text);

}  // namespace starctl
