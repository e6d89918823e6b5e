#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"

namespace starctl {

// The steps (devices/parsing/shell_steps.h) that dump the tables of SONiC's databases that a reading needs.
std::string sonic_steps(ReadKind read_kind);

// Adds the databases' values to a table that was read from the kernel. The databases take precedence.
Outcome add_sonic(const std::vector<Captured>& items, ReadKind read_kind, PortTable& table);

// Parses any one database: a dump with or without its wrappers, or config_db.json.
std::optional<Reading<PortTable>> read_sonic_database(std::string_view text);

}  // namespace starctl
