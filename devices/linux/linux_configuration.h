#pragma once

#include "devices/settings/planned_settings.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

// How `configure` reads and changes a Linux switch. It is also used for the ports and queues of hosts.
const SwitchConfiguration& linux_configuration();

// Adds the commands to an address setting. The address replaces the interface's others, and the undo restores them
// together with their static routes.
Setting on_linux_interface(const Snapshot& snapshot, Setting address, const LinkPort& now);

// The parts of `linux_configuration`. Each is defined in its own file, with the steps that read its input.
std::string linux_port_steps(const Snapshot& snapshot);
void add_linux_ports(const Snapshot& snapshot, std::vector<Setting>& settings);
std::string linux_change_steps(const Snapshot& snapshot);
std::optional<PresentValue> present_on_linux(const RollbackState& state, const Setting& made);

}  // namespace starctl::configure
