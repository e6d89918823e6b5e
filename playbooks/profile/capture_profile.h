#pragma once

#include "playbooks/run_request.h"

namespace starctl {

struct CapturedProfile {
  std::string yaml;
  std::vector<std::string> unrestricted;  // settings set to `any`, because the host fails their inherited value
};

// Derives a profile from a finished run on one host. That host passes under the profile.
CapturedProfile profile_from_run(RunPlan plan, const ClusterFacts& facts, const std::string& name);

// Checks the host and derives a profile from it. If the host has a fault or could not be read, it returns the run's
// result instead: the profile would require that fault on every host.
using ProfileOrFailedRun = std::variant<CapturedProfile, RunResult>;
Result<ProfileOrFailedRun> capture_host_profile(const std::string& host, const std::string& name,
                                                const RunRequest& request, Progress& progress);

}  // namespace starctl
