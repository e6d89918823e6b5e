#pragma once

#include <optional>
#include <string_view>

#include "devices/switches/port_values.h"

namespace starctl {

// `lldpctl -f json`, in any of its shapes. False where it is other JSON.
bool add_lldpctl(const FactTree& json, PortTable& table);

std::optional<Reading<PortTable>> read_lldpctl_json(std::string_view text);
std::optional<Reading<PortTable>> read_lldpctl_keyvalue(std::string_view text);

// A whole Ethernet frame, in hexadecimal.
Result<Neighbour> neighbour_in_frame(std::string_view hex);

}  // namespace starctl
