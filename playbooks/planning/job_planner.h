#pragma once

#include "playbooks/session.h"
#include "probes/planning/nccl_settings.h"
#include "probes/planning/path_plan.h"
#include "probes/planning/traffic_plan.h"

// The parts of `plan` that read a live cluster.
namespace starctl {

// Of these hosts alone. With `reads_pci` they are read whole, and otherwise only their ports.
Result<RunPlan> job_plan(Manifest manifest, const Inventory& inventory, Profiles profiles, const planner::Job& job,
                         const std::vector<DeviceId>& hosts, bool reads_pci);

struct PathRequest {
  Collective collective = Collective::all_reduce;
  Carrier carrier = Carrier::verbs;
  UdpPort tcp_port = 0;
  std::uint32_t tries = 0;  // source ports for each flow
  Millis sample{};          // of the ports' counters
  std::optional<TrafficPlan> earlier{};
};

Result<planner::PathPlan> plan_paths(Session& session, const planner::Job& planned, const std::vector<DeviceId>& hosts,
                                     const PathRequest& request);

Result<std::vector<planner::NcclSettings>> plan_nccl(Session& session, const planner::Job& job);

}  // namespace starctl
