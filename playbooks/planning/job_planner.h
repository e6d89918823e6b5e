#pragma once

#include "playbooks/session.h"
#include "probes/planning/plan_report.h"
#include "probes/planning/traffic_plan.h"

// The workflows behind `starctl plan`.
namespace starctl {

struct PlacedJob {
  Inventory inventory;
  planner::Job job;
  std::vector<planner::HostPlace> places;

  std::vector<DeviceId> hosts() const;
};

// Chooses `count` hosts, or all if it is 0, and orders them. Reads the journal and contacts no device.
Result<PlacedJob> place_job(Inventory inventory, const Selection& selection, const std::string& journal_dir,
                            std::size_t count, planner::LostRails lost_rails);

Outcome check_host_count(Collective collective, std::size_t hosts);

// The hosts in ring order. An earlier plan keeps its order, without the hosts that are no longer in service.
std::vector<DeviceId> ring_for(const PlacedJob& placed, const std::optional<TrafficPlan>& earlier);

// Calculates each design's link load. All use the host count of the smallest, so that they carry the same traffic.
Result<std::vector<planner::DesignFigures>> compare_designs(std::vector<PlacedJob> jobs, Collective collective,
                                                            std::size_t tries);

// A run plan for only these hosts. With `reads_pci` they are read in full, and otherwise only their ports are read.
Result<RunPlan> job_plan(Manifest manifest, const Inventory& inventory, Profiles profiles, const planner::Job& job,
                         const std::vector<DeviceId>& hosts, bool reads_pci);

struct PathRequest {
  Collective collective = Collective::all_reduce;
  DataTransport carrier = DataTransport::verbs;
  UdpPort tcp_port = 0;
  std::uint32_t tries = 0;               // how many source ports to try for each flow
  Millis sample{};                       // how long to measure the existing load; 0 to skip that
  std::optional<TrafficPlan> earlier{};  // from --plan; as few of its flows as possible are moved
};

Result<planner::PathPlan> plan_paths(Session& session, const planner::Job& planned, const std::vector<DeviceId>& hosts,
                                     const PathRequest& request);

Result<std::vector<planner::NcclSettings>> plan_nccl(Session& session, const planner::Job& job);

// Writes HOST.env and HOST.xml, and adds NCCL_TOPO_FILE to each host's environment.
Outcome write_nccl_files(const std::string& dir, std::vector<planner::NcclSettings>& hosts);

}  // namespace starctl
