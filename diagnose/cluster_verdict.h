#pragma once

#include <string>

#include "diagnose/culprits.h"
#include "diagnose/verdict.h"

namespace starctl {

// Which parts the cluster's checks and probes point to, and which they rule out.
struct ClusterAssessment {
  std::vector<SuspectedPart> suspected_parts{};
  std::vector<std::string> ruled_out{};
  bool has_cleared_cables = false;
  bool has_cleared_hosts = false;
  bool lacks_a_sweep = false;
  std::vector<SuspectedPart> flapped{};  // cables that are up now, but have flapped more often than similar cables
};

// `fabric` is null where no sweep ran.
ClusterAssessment assess_cluster(const Inventory& inventory, const ClusterFacts& facts, const FabricFacts* fabric,
                                 const std::vector<Finding>& findings);

// `rerun` is the command that repeats the diagnosis.
Verdict reach_verdict(const Inventory& inventory, const ClusterAssessment& cluster,
                      const std::vector<Finding>& findings, const std::string& rerun);

std::string target_of(const Culprit& culprit);

}  // namespace starctl
