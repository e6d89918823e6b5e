#pragma once

#include "diagnose/verdict.h"
#include "isolate/live_state.h"

namespace starctl {

// What one round of probes or tests found.
struct Symptoms {
  std::vector<Culprit> culprits{};
  std::string gap{};  // why culprits may be missing; empty if the measurement was complete
  bool is_unreachable = false;
  bool cleared_no_cable = false;  // no cable at all could be shown to be healthy
  // The parts that were shown to drop packets. Congestion and missing routes are not among them.
  std::vector<Suspect> lossy{};
  std::set<Part> unexplained{};          // where packets were lost and no fault was proved
  std::vector<Forwarding> forwarding{};  // by CableId; empty where nothing could be probed
};

// The measurements that the Isolator needs.
class IsolationTester {
 public:
  virtual ~IsolationTester() = default;

  virtual Result<LiveState> read_state(const Part& part) = 0;
  // Probes the fabric around the part, just before it is isolated. This also prepares the flows for `watch_for_outage`.
  virtual Symptoms probe_before(const Part& part) = 0;
  // Probes for this long. If two switches stop reaching each other, it returns at once and names them.
  virtual std::optional<std::string> watch_for_outage(Millis time) = 0;
  virtual Symptoms probe_after(const Part& part) = 0;
  // Tests the part itself.
  virtual Symptoms test(const Part& part) = 0;
};

// Whether the part loses packets, with at least this probability. A host does if one of its cables does.
bool shows_loss_at(const Inventory& inventory, const Symptoms& symptoms, const Part& part, double probability);

// Describes any loss next to the part that began with its isolation.
std::optional<std::string> new_loss_beside(const Inventory& inventory, const Part& part, const Symptoms& before,
                                           const Symptoms& after);

// Explains why the loss for which the part was isolated cannot be called fixed. Empty if it can.
std::optional<std::string> loss_remains(const Inventory& inventory, const Part& part, const Symptoms& before,
                                        const Symptoms& after);

// Whether the culprit, or one of its alternatives, is the part or one of its cables.
bool involves(const Inventory& inventory, const Culprit& culprit, const Part& part);

}  // namespace starctl
