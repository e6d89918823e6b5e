#pragma once

#include <vector>

#include "checks/finding.h"
#include "diagnose/verdict.h"
#include "evidence/cluster_facts.h"
#include "evidence/fabric_facts.h"

namespace starctl {

// A part that the evidence points to, and what to do about it.
struct SuspectedPart {
  Culprit culprit;
  VerdictClass blames = VerdictClass::network;
  std::string symptom;  // completes a sentence that starts with the part's name
  std::string remedy;
  std::string remedy_at{};  // DEVICE:PORT, where only one end of a cable needs it
  Part part{};
  bool is_only_logged = false;  // the only evidence is in the kernel's log, and may be old
};

// The confidence in a cable whose only evidence is its count of link flaps.
constexpr double kOftenFlapped = 0.6;  // three or more flaps above its device's median
constexpr double kOnceFlapped = 0.5;

// Whether a failed check shows that something is wrong, without saying which part.
bool names_no_part(const Finding& finding);
// Whether a link failed a check such as low Rx power, a wrong setting or a wrong neighbour. That does not make it the
// culprit, but it cannot be called healthy either.
bool is_link_defect(const Finding& finding);

Culprit culprit_for(const Inventory& inventory, const Part& part, double confidence);

// Lists the parts that the located faults and the failed checks point to, each once, the most likely first. `facts` is
// null if no device was read.
std::vector<SuspectedPart> find_suspected_parts(const Inventory& inventory, const ClusterFacts* facts,
                                                const FabricFacts* fabric, const std::vector<Finding>& findings);

}  // namespace starctl
