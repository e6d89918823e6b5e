#pragma once

#include "cli/run_flags.h"

// From a command's flags to what its run sets out to do.
namespace starctl {

// With --profile, it gives every host that one.
Result<Profiles> profiles_for(const RunFlags& flags, Inventory& inventory);
Result<RunPlan> plan_for(const std::string& command, const std::string& default_playbook, const RunFlags& flags);

// With the stored playbook and, unless another is given, the stored inventory.
Result<RunPlan> rerun_plan(const RunFlags& flags);

// Judges the run that --from names.
Result<RunResult> replay(const RunFlags& flags);

}  // namespace starctl
