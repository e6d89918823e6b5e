#pragma once

#include "devices/fleet/levers.h"
#include "isolate/journal/journal.h"

namespace starctl {

// As a scheduler shows it.
std::string drain_reason(const Isolation& isolation);

// Reads where each lever stands, which is what will be put back. It changes nothing.
Outcome read_state_before(Levers& levers, const std::vector<Isolation>& history, Isolation& isolation);

// Those that a restore moves, last first: not what was out before, nor what another isolation still holds.
std::vector<Lever> levers_to_release(const std::vector<Isolation>& history, const Isolation& isolation);

// Those that take no jobs though starctl has let them go.
struct HeldHosts {
  std::vector<std::string> drained_by_another;
  std::vector<std::string> down;
};

// What may stop an isolation while it is being made.
struct Safeguards {
  std::function<bool()> may_go_on;  // asked once its hosts are drained
  // Asked after each change to the fabric. It watches for that long, and says what has been cut off.
  std::function<std::optional<std::string>(Millis)> find_outage;
};

// Moves an isolation from state to state. Each is in the journal before a device is told, and a device is believed
// only when it is read again. After a failure the isolation is left as `settle` leaves it.
class Isolations {
 public:
  Isolations(Levers& levers, Journal& journal) : levers_(levers), journal_(journal) {}

  // It stays `isolating` until it is kept or undone.
  // With safeguards, it is undone when one of them objects, or at an interruption.
  Outcome take_out(Isolation& isolation, const Safeguards* safeguards = nullptr);
  Outcome keep(Isolation& isolation, const std::string& note);
  // A drained host stays drained, as an isolation of its own.
  Outcome undo(Isolation& isolation, const std::string& note);

  // All but its hosts' drains, which wait for `finish_restoring`.
  Outcome bring_back(Isolation& isolation);
  Result<HeldHosts> finish_restoring(Isolation& isolation, const std::string& note);
  Outcome close(Isolation& isolation, IsolationState state, const std::string& note);

  // Of one that was left under way. It takes nothing out, so it needs no guard.
  Outcome settle(Isolation& isolation);
  // Returns what there is to tell the user.
  std::vector<std::string> settle_all(std::int64_t but = 0);

 private:
  Outcome enter(Isolation& isolation, IsolationState state, const std::string& note);
  Outcome move(const std::vector<Lever>& levers, Position to, const Isolation& isolation);
  Outcome drain_hosts(const Isolation& isolation);
  Result<std::optional<std::string>> change_fabric(const Isolation& isolation, const Safeguards* safeguards);
  Outcome release_fabric(const Isolation& isolation);

  Levers& levers_;
  Journal& journal_;
};

}  // namespace starctl
