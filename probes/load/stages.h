#pragma once

#include "checks/check.h"
#include "devices/fleet/fleet.h"
#include "probes/planning/traffic_plan.h"

namespace starctl {

// The stages that load the cluster. Each records what it measures, which must then show in the cluster's facts, and
// returns false if interrupted.

bool measure_rdma(Fleet& fleet, const Cluster& cluster);
bool measure_collectives(Fleet& fleet, const Cluster& cluster, const TrafficPlan& plan);
bool measure_nccl(Fleet& fleet, const Cluster& cluster);
bool measure_storage(Fleet& fleet, const Cluster& cluster);
bool soak(Fleet& fleet, const Cluster& cluster);

}  // namespace starctl
