#pragma once

#include <optional>
#include <string>
#include <vector>

#include "devices/switches/port_values.h"
#include "evidence/device_facts.h"

namespace starctl {

// Ports that are Linux interfaces: a host's, through its agent, and a switch's, through its shell.

// `measured` are the interfaces whose counters and optical power are wanted.
std::vector<CaptureItem> host_port_items(ReadKind read_kind, const std::vector<const Interface*>& measured);
Result<PortTable> host_ports(const std::vector<Captured>& items);

// Reads the state, MTU and addresses of a switch's interfaces. The kernel knows no more than that on a switch whose
// ASIC has its own driver, as in SONiC.
std::string linux_interface_steps(bool with_counters);
Result<PortTable> linux_interfaces(const std::vector<Captured>& items);

// The same, and also speeds, counters, neighbours, optics and BGP sessions.
std::string linux_switch_steps(ReadKind read_kind);
Result<PortTable> linux_switch_ports(const std::vector<Captured>& items, ReadKind read_kind);

// Whether the switch's ICMP errors come from the port where the packet came in.
std::optional<bool> answers_from_ingress(const std::vector<Captured>& items);

}  // namespace starctl
