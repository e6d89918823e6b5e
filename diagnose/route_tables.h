#pragma once

#include "diagnose/sweep_scope.h"

namespace starctl {

// For each switch whose routing tables were read, the probed ports that it has no route to.
std::map<DeviceId, std::set<PortId>> gaps_of_switches(const SweepScope& sweep_scope, const SweepEvidence& sweep);

// The same for the hosts that were read, by the port that would send.
std::map<PortId, std::set<PortId>> gaps_of_hosts(const SweepScope& sweep_scope, const SweepEvidence& sweep);

}  // namespace starctl
