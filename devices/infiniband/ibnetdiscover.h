#pragma once

#include <optional>
#include <string_view>

#include "devices/parsing/reading.h"
#include "evidence/subnet_facts.h"

namespace starctl {

// ibnetdiscover's output, in its default form or that of -p.
bool is_ibnetdiscover(std::string_view text);
Reading<Subnet> parse_ibnetdiscover(std::string_view text);

// For `starctl inspect`. Each link becomes one port.
std::optional<Reading<PortTable>> read_ibnetdiscover(std::string_view text);

// The speed of a link with this many lanes of a generation such as "HDR".
std::optional<Speed> infiniband_speed(std::string_view generation, int lanes);

}  // namespace starctl
