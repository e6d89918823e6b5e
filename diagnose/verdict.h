#pragma once

#include <string>

#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"
#include "evidence/finding.h"
#include "evidence/verdict.h"

namespace starctl {

// `fabric` is null where no sweep ran. `rerun` is the command that repeats the diagnosis.
Verdict reach_verdict(const Inventory& inventory, const ClusterFacts& facts, const FabricFacts* fabric,
                      const std::vector<Finding>& findings, const std::string& rerun);

}  // namespace starctl
