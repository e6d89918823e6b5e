#pragma once

#include "tests/lab/shell.h"

namespace starctl::lab {

// A switch's forwarding, queues, control-plane policer and BGP.
std::string switch_script(const Inventory& inventory, DeviceId node);

// Brings a switch's own rules back, and takes away every other.
constexpr const char* kResetRules = "nft flush ruleset; [ ! -e /etc/starlab-rules ] || nft -f /etc/starlab-rules";

// A command that gives the port the queue that it has in a whole lab.
std::string usual_queue_command(const Inventory& inventory, PortId port);

// Waits until every switch has every path to every host's port.
Outcome await_routes(const Inventory& inventory);

std::string sysctls(std::initializer_list<std::pair<std::string_view, std::string_view>> settings);  // under net/

}  // namespace starctl::lab
