#pragma once

#include <optional>
#include <string_view>

#include "core/protocol/capture.h"
#include "devices/parsing/reading.h"
#include "evidence/subnet_facts.h"

namespace starctl {

// What the agent's scan printed; docs/protocol.md has the lines.
Result<Subnet> read_subnet_scan(const Captured& item);

std::optional<Reading<PortTable>> read_perfquery(std::string_view text);

}  // namespace starctl
