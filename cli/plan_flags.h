#pragma once

#include "cli/run_flags.h"
#include "playbooks/session.h"
#include "probes/planning/plan_report.h"
#include "probes/planning/traffic_plan.h"

// What the commands under `plan` share.
namespace starctl {

struct PlanFlags {
  RunFlags run;
  std::string count;
  std::string ignored;

  void add_to(CommandLine& command, bool is_live, bool chooses_hosts);
};

struct PlacedJob {
  Inventory inventory;
  planner::Job job;
  std::vector<planner::HostPlace> places;

  std::vector<DeviceId> hosts() const;
};

// It reads the journal, and contacts nothing.
Result<PlacedJob> place_job(const PlanFlags& flags, planner::LostRails lost_rails);

// Logs in to nothing until `work` does.
Result<Exit> with_session(const PlanFlags& flags, const PlacedJob& placed, const std::vector<DeviceId>& hosts,
                          bool reads_pci, const std::function<Result<PlanOutput>(Session&)>& work);

Result<Exit> print(const PlanOutput& plan, const OutputFlags& output);

// From 1 to `most`; `otherwise` where the flag is not given.
Result<std::size_t> count_in_flag(const char* flag, const std::string& text, std::size_t most, std::size_t otherwise);

void add_plan_paths(CommandLine& parent);

}  // namespace starctl
