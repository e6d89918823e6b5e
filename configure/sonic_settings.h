#pragma once

#include "configure/config_db.h"

namespace starctl::configure {

void add_sonic(const Subject& subject, DevicePlan& plan);

void add_sonic_queues(const Subject& subject, const ConfigDb& database, std::vector<Setting>& settings);

}  // namespace starctl::configure
