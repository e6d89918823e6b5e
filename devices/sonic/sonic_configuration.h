#pragma once

#include "devices/sonic/config_db.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

const SwitchConfiguration& sonic_configuration();

// The parts of `sonic_configuration` that are defined in their own files.
void add_sonic_queues(const Snapshot& snapshot, const ConfigDb& database, std::vector<Setting>& settings);
std::optional<PresentValue> present_in_config_db(const RollbackState& state, const ConfigDb& database,
                                                 const Setting& made);

}  // namespace starctl::configure
