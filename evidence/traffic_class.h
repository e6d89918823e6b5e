#pragma once

#include "evidence/cluster_facts.h"

namespace starctl {

// This many hosts are asked for their DSCP map, even by a command that checks nothing else.
constexpr std::size_t kHostsAskedForDscp = 4;

// The IP traffic class that the plane's jobs use. Probes, traces, transfers and NCCL runs use it too. On RoCE, the DSCP
// comes from the plan, or else is the one that the first hosts map to a priority with PFC, or else 26.
std::uint8_t traffic_class_of(const Inventory& inventory, const ClusterFacts& facts, PlaneId plane);

}  // namespace starctl
