#pragma once

#include <vector>

#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"
#include "evidence/finding.h"
#include "evidence/verdict.h"

namespace starctl {

struct Accusation {
  Culprit culprit;
  VerdictClass blames = VerdictClass::network;
  std::string charge;  // completes a sentence that starts with the part's name
  std::string remedy;
  std::string remedy_at{};  // DEVICE:PORT, where only one end of a cable needs it
};

// The parts that the located faults and failed checks point at, most likely first, each once.
std::vector<Accusation> accuse(const Inventory& inventory, const ClusterFacts& facts, const FabricFacts* fabric,
                               const std::vector<Finding>& findings);

}  // namespace starctl
