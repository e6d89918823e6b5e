#pragma once

#include <vector>

#include "checks/finding.h"
#include "diagnose/verdict.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"

namespace starctl {

struct Accusation {
  Culprit culprit;
  VerdictClass blames = VerdictClass::network;
  std::string charge;  // completes a sentence that starts with the part's name
  std::string remedy;
  std::string remedy_at{};  // DEVICE:PORT, where only one end of a cable needs it
  Part part{};
  bool is_only_logged = false;  // by the kernel, at some time since it booted
};

// Of a cable whose only evidence is a counter of flaps.
constexpr double kOftenFlapped = 0.6;
constexpr double kOnceFlapped = 0.5;

// A failure that leaves doubt, and accuses nothing.
bool names_no_part(const Finding& finding);
// Dim light, a wrong setting or a wrong neighbour: too little to accuse the link of harm, and too much to clear it.
bool is_a_flaw_of_a_link(const Finding& finding);

Culprit culprit_for(const Inventory& inventory, const Part& part, double confidence);

// The parts that the located faults and failed checks point at, most likely first, each once. `facts` is null where
// no device was read.
std::vector<Accusation> accuse(const Inventory& inventory, const ClusterFacts* facts, const FabricFacts* fabric,
                               const std::vector<Finding>& findings);

}  // namespace starctl
