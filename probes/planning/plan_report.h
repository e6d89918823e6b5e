#pragma once

#include "checks/finding.h"
#include "probes/planning/calculation.h"
#include "probes/planning/nccl_settings.h"
#include "probes/planning/path_plan.h"
#include "probes/planning/ranks.h"

namespace starctl {

// What `plan` prints. `notes` go to stderr, so that `text` can be saved as a file.
struct PlanOutput {
  Overall overall = Overall::pass;
  std::string text{};
  std::string json{};
  std::vector<std::string> notes{};
};

PlanOutput ranks_output(const Inventory& inventory, const planner::Job& job, const planner::RingPlan& ring,
                        std::string hostfile);
PlanOutput slurm_output(const Inventory& inventory, const planner::Job& job, std::string topology);
PlanOutput nccl_output(const Inventory& inventory, const planner::Job& job,
                       const std::vector<planner::NcclSettings>& hosts);
PlanOutput paths_output(const Inventory& inventory, const planner::Job& job, const planner::PathPlan& plan,
                        bool verbose);
PlanOutput designs_output(const std::vector<planner::DesignFigures>& designs, Collective collective);

// Lines for a shell to source.
std::string environment_file(const planner::NcclSettings& settings);

}  // namespace starctl
