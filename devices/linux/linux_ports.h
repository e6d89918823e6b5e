#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/switches/port_values.h"
#include "evidence/device_facts.h"

namespace starctl {

// Ports that are Linux interfaces: a host's, through its agent, and a switch's, through its shell.

// `measured` are the interfaces whose counters and light are wanted.
std::vector<CaptureItem> host_port_items(Look look, const std::vector<const Interface*>& measured);
Result<PortTable> host_ports(const std::vector<Captured>& items);

// For devices/parsing/shell_steps.h. With `has_own_driver`, only what a driver for the switching chip does not tell.
std::string linux_switch_steps(Look look, bool has_own_driver);
Result<PortTable> linux_switch_ports(const std::vector<Captured>& items, bool has_own_driver);

// Whether the switch's ICMP errors come from the port where the packet came in.
std::optional<bool> answers_from_ingress(const std::vector<Captured>& items);

// Run formats 1 and 2 held a switch's reading as one item.
std::vector<Captured> steps_of_old_capture(const std::vector<Captured>& items);

}  // namespace starctl
