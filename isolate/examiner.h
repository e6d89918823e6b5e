#pragma once

#include "diagnose/verdict.h"
#include "isolate/live_state.h"

namespace starctl {

struct Symptoms {
  std::vector<Culprit> culprits{};
  std::string gap{};  // why they may not be all; blank where the part, or the fabric around it, was measured
  bool is_unreachable = false;
  bool is_blind = false;  // no cable at all was cleared
  // The parts that were shown to drop packets. Congestion and missing routes are not among them.
  std::vector<Suspect> lossy{};
  std::set<Part> unexplained{};          // where packets were lost and no fault was proved
  std::vector<Forwarding> forwarding{};  // by CableId; empty where nothing could be probed
};

// What an isolator needs measured.
class Examiner {
 public:
  virtual ~Examiner() = default;

  virtual Result<LiveState> look(const Part& part) = 0;
  // The fabric around it, just before it goes out. This also prepares the flows for `watch_for_outage`.
  virtual Symptoms probe_before(const Part& part) = 0;
  // Probes for that long, and returns at once if two switches no longer reach each other, saying which.
  virtual std::optional<std::string> watch_for_outage(Millis time) = 0;
  virtual Symptoms probe_after(const Part& part) = 0;
  // What is wrong with the part itself.
  virtual Symptoms test(const Part& part) = 0;
};

// Whether the part loses packets, with at least this probability. A host does if one of its cables does.
bool shows_loss_at(const Inventory& inventory, const Symptoms& symptoms, const Part& part, double probability);

// Loss beside the part that came with its isolation.
std::optional<std::string> harm_done(const Inventory& inventory, const Part& part, const Symptoms& before,
                                     const Symptoms& after);

// Why the loss that chose the part cannot be said to have gone with it.
std::optional<std::string> loss_remains(const Inventory& inventory, const Part& part, const Symptoms& before,
                                        const Symptoms& after);

// Whether the culprit, or one that cannot be told from it, is the part or one of its cables.
bool involves(const Inventory& inventory, const Culprit& culprit, const Part& part);

}  // namespace starctl
