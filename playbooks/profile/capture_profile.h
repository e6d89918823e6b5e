#pragma once

#include "playbooks/runner.h"

namespace starctl {

struct CapturedProfile {
  std::string yaml;
  std::vector<std::string> left_open;  // settings in which the host differs from the inherited ones
};

// From a finished run over one host, which then passes under the profile.
CapturedProfile profile_from_run(RunPlan plan, const ClusterFacts& facts, const std::string& name);

}  // namespace starctl
