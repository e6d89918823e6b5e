#pragma once

#include "reports/model/configuration.h"

// In what order devices are changed, and whether a wave went well. Pure.
namespace starctl::configure {

using Wave = std::vector<DeviceId>;
using DevicePlans = std::map<DeviceId, DevicePlan>;

// From the top tier down. Each tier starts with one device of each system and profile, and its waves then grow.
std::vector<Wave> waves_of(const Inventory& inventory, const std::vector<DeviceId>& devices);

// Those whose jobs a change to these devices could break.
std::vector<DeviceId> hosts_behind(const Inventory& inventory, const std::vector<DeviceId>& devices);

// What is wrong with a device after its edit; blank if nothing. `latest` has each device that was read, as last seen,
// which tells the cables whose far end is still to change.
std::string trouble_after(const Inventory& inventory, const DevicePlan& before, const Edit& edit,
                          const DevicePlans& latest);

}  // namespace starctl::configure
