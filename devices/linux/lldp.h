#pragma once

#include <optional>
#include <string_view>

#include "devices/switches/port_values.h"

namespace starctl {

// Parses `lldpctl -f json`, in any of its layouts. Returns false for other JSON.
bool add_lldpctl(const FactTree& json, PortTable& table);

std::optional<Reading<PortTable>> read_lldpctl_json(std::string_view text);
std::optional<Reading<PortTable>> read_lldpctl_keyvalue(std::string_view text);

// Parses a whole Ethernet frame, given in hexadecimal.
Result<Neighbour> neighbour_in_frame(std::string_view hex);

}  // namespace starctl
