#pragma once

#include <cstdint>

#include "evidence/load_settings.h"
#include "probes/prober.h"

namespace starctl {

constexpr std::size_t kMostHostsOfAPathTable = 128;

// The two ports that the settings name. A host without a port stands for its first that the other end shares a rail
// with.
Result<std::pair<PortId, PortId>> find_ping_ends(const Inventory& inventory, const Scope& scope,
                                                 const PingSettings& settings);
// Traces a few flows each way between them, and counts probes on those.
bool ping(const Cluster& cluster, const PingSettings& settings, std::uint32_t packets_per_second, Prober& prober);

}  // namespace starctl
