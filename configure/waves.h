#pragma once

#include "reports/model/configuration.h"

// Decides in which order devices are changed, and whether a wave succeeded.
namespace starctl::configure {

using Wave = std::vector<DeviceId>;
using DevicePlans = std::map<DeviceId, DevicePlan>;

constexpr bool is_above_leaves(Role role) { return role == Role::spine || role == Role::core; }

// Goes from the top tier down. Each tier starts with one canary for each OS and profile, and then its waves grow.
std::vector<Wave> waves_of(const Inventory& inventory, const std::vector<DeviceId>& devices);

// The ports whose established BGP session would lose its address, while the switch at its far end is not among `all`.
std::vector<PortId> sessions_cut_by(const Inventory& inventory, const DevicePlan& plan, const DevicePlans& all);

// What is wrong with a device after its edit, if anything. `latest` has the newest reading of every device. A link or
// BGP session may be down while the device at its far end still waits for its own change.
std::optional<std::string> problem_after(const Inventory& inventory, const DevicePlan& before, const Edit& edit,
                                         const DevicePlans& latest);

}  // namespace starctl::configure
