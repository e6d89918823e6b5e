#pragma once

#include "devices/fleet/fleet.h"
#include "devices/fleet/port_reader.h"
#include "playbooks/run_plan.h"
#include "probes/planning/traffic_plan.h"

namespace starctl {

struct RunOptions {
  UdpPort probe_port = 0;
  BmcAccess bmc{};
  std::string state_dir{};  // of the journal; without one, nothing is changed or undone
  std::set<std::string> assumed_idle{};
  NodeNames node_names{};
  bool loads_busy_hosts = false;
  const JobEvidence* job = nullptr;
  std::vector<FlowName> earlier_failures{};
  TrafficPlan traffic{};  // for the built-in collectives
};

// What a stage's `collect` works with. Whatever it records through the fleet shows at once in `cluster.facts`.
struct Collection {
  Fleet& fleet;
  const RunPlan& plan;
  const Stage& stage;
  const RunOptions& options;
  Cluster cluster;

  // These return false if the run was interrupted.

  // Reads what the playbook needs from each of the stage's hosts, unless an earlier stage has.
  bool capture_hosts();
  // Keeps only the hosts that the stage would load and that run no job. Records the busy ones.
  bool keep_idle_hosts(const std::function<bool(DeviceId)>& would_load);
  // Listens for LLDP on the hosts' ports that are up but whose neighbour is not known yet.
  bool listen_where_silent(PortReader& reader, ReadKind read_kind, Millis timeout) const;
};

}  // namespace starctl
