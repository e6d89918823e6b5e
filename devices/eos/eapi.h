#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"

namespace starctl {

// The commands that a reading needs. Only the first must succeed.
std::vector<std::string> eapi_commands(ReadKind read_kind);

Result<PortTable> eapi_ports(const std::vector<Captured>& items);

// Parses a reply, with or without its JSON-RPC wrapper.
std::optional<Reading<PortTable>> read_eapi_reply(std::string_view text);

}  // namespace starctl
