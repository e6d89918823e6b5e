#pragma once

#include "devices/fleet/levers.h"

// The levers that are commands for a shell.
namespace starctl {

std::string command_to_move(const Lever& lever, Position to);
std::string command_to_read(const Lever& lever);
Result<LeverReading> reading_in(const Lever& lever, std::string_view output);

// Of `ip -o route show dev PORT`. The kernel and routing daemons bring their own back, and a route over several ports
// stays.
std::vector<std::string> static_routes_in(std::string_view output);

}  // namespace starctl
