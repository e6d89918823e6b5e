#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "devices/switches/port_values.h"

namespace starctl {

// The steps (devices/parsing/shell_steps.h) that dump what a look needs of SONiC's databases.
std::string sonic_steps(Look look);

// Lays the databases over what Linux says of the ports.
Outcome add_sonic(const std::vector<Captured>& items, Look look, PortTable& table);

// Any one database: a dump with or without its wrappers, or config_db.json.
std::optional<Reading<PortTable>> read_sonic_database(std::string_view text);

}  // namespace starctl
