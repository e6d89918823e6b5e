#pragma once

#include "evidence/verdict.h"
#include "isolate/live_state.h"

namespace starctl {

struct Symptoms {
  std::vector<Culprit> culprits{};
  std::string gap{};  // why they may not be all; blank where the part, or the fabric around it, was measured
  bool is_unreachable = false;
  bool is_blind = false;  // no cable at all was cleared
};

// What an isolator needs measured.
class Examiner {
 public:
  virtual ~Examiner() = default;

  virtual Result<LiveState> look(const Part& part) = 0;
  // The cables and switches at fault around it.
  virtual Symptoms probe(const Part& part) = 0;
  // What is wrong with the part itself.
  virtual Symptoms test(const Part& part) = 0;
};

// Why an isolation did no good, from what was seen around it before and after; blank where it did, or did no harm.
std::string why_in_vain(const Inventory& inventory, const Part& part, const std::vector<Culprit>& before,
                        const std::vector<Culprit>& after);

// Whether the culprit, or one that cannot be told from it, is the part or one of its cables.
bool involves(const Inventory& inventory, const Culprit& culprit, const Part& part);

}  // namespace starctl
