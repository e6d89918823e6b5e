#pragma once

#include <optional>
#include <string_view>

#include "core/protocol/capture.h"
#include "devices/parsing/reading.h"
#include "evidence/subnet_facts.h"

namespace starctl {

// Parses the output of the agent's subnet scan. docs/protocol.md describes its lines.
Result<Subnet> read_subnet_scan(const Captured& item);

std::optional<Reading<PortTable>> read_perfquery(std::string_view text);

}  // namespace starctl
