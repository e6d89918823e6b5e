#pragma once

#include "cli/run_flags.h"
#include "playbooks/planning/job_planner.h"
#include "probes/planning/plan_report.h"

// What the commands under `plan` share.
namespace starctl {

struct PlanFlags {
  RunFlags run;
  std::string count;
  std::string ignored;

  void add_to(CommandLine& command, bool is_live, bool chooses_hosts);
};

Result<PlacedJob> place_job(const PlanFlags& flags, planner::LostRails lost_rails);

// Connects to no device until `work` does.
Result<Exit> with_session(const PlanFlags& flags, const PlacedJob& placed, const std::vector<DeviceId>& hosts,
                          bool reads_pci, const std::function<Result<PlanOutput>(Session&)>& work);

Result<Exit> print(const PlanOutput& plan, const OutputFlags& output);

// Parses a number from 1 to `max`. Returns `otherwise` if the flag was not given.
Result<std::size_t> count_in_flag(const char* flag, const std::string& text, std::size_t max, std::size_t otherwise);

void add_plan_paths(CommandLine& parent);

}  // namespace starctl
