#pragma once

#include "devices/sonic/config_db.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

const SwitchConfiguration& sonic_configuration();

// The parts of `sonic_configuration` that are defined in their own files.

// sonic_factory_settings.cpp: what only a switch from the factory needs.
void add_preset_removal(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);
void add_identity(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);
void add_default_buffers(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);
std::string factory_change_steps(const Snapshot& snapshot);
std::optional<PresentValue> present_factory_setting(const RollbackState& state, const ConfigDb& database,
                                                    const Setting& made);
// What SONiC's templates call a switch of this tier, and the hash seed that they give it.
struct SonicTier {
  const char* type;
  const char* seed;
  const char* offset;
};
SonicTier sonic_tier(Role role);
constexpr const char* kPresetSetting = "factory_preset";
constexpr const char* kBuffersSetting = "default_buffers";
constexpr const char* kFactoryLoopback = "LOOPBACK_INTERFACE|Loopback0|10.1.0.1/32";

// sonic_port_settings.cpp
void add_sonic_breakouts(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);
void add_sonic_ports(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);
// Replaces the other addresses of the same family under the key `interface`.
Setting sonic_address(const ConfigDb& database, const Setting& address, const std::string& interface);
bool is_switched(const ConfigDb& database, const std::string& port);  // it belongs to a VLAN or a port channel

// sonic_queue_settings.cpp
void add_sonic_queues(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);

// sonic_bgp_settings.cpp
void add_sonic_routing(const Snapshot& snapshot, const ConfigDb& database, DevicePlan& plan);

// sonic_later_changes.cpp
ConfigEntries entries_set_by(const std::string& command);
ConfigEntries entries_being_undone(const RollbackState& state);
std::optional<PresentValue> present_in_config_db(const RollbackState& state, const ConfigDb& database,
                                                 const Setting& made);

}  // namespace starctl::configure
