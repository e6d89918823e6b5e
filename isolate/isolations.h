#pragma once

#include "devices/fleet/actions.h"
#include "isolate/journal/journal.h"

namespace starctl {

// The reason that the scheduler shows for a drained host.
std::string drain_reason(const Isolation& isolation);

// Records the present state of each action, which is the state that a restore returns to. It changes no device.
Outcome read_state_before(ActionRunner& actions, const std::vector<Isolation>& history, Isolation& isolation);

// The actions that a restore undoes, last first. It skips those that were already in effect before the isolation, and
// those that another isolation still needs.
std::vector<DeviceAction> actions_to_release(const std::vector<Isolation>& history, const Isolation& isolation);

// Hosts that still accept no jobs after starctl has released them.
struct HeldHosts {
  std::vector<std::string> drained_by_another;
  std::vector<std::string> down;
};

// Checks that can stop an isolation while it is being applied.
struct Safeguards {
  std::function<bool()> may_go_on;  // asked once its hosts are drained
  // Called after each change to the fabric. It watches for this long, and returns what has been cut off.
  std::function<std::optional<std::string>(Millis)> find_outage;
};

// Moves an isolation from state to state. Each state is written to the journal before a device is changed, and each
// change is confirmed by reading the device again. After a failure, `settle` decides the isolation's state.
class Isolations {
 public:
  Isolations(ActionRunner& actions, Journal& journal) : actions_(actions), journal_(journal) {}

  // The isolation stays `isolating` until it is kept or undone. With safeguards, it is undone if one of them objects,
  // or if the run is interrupted.
  Outcome take_out(Isolation& isolation, const Safeguards* safeguards = nullptr);
  Outcome keep(Isolation& isolation, const std::string& note) { return enter(isolation, IsolationState::out, note); }
  // Puts the fabric back. A host that was drained stays drained, and gets an isolation of its own in the journal.
  Outcome undo(Isolation& isolation, const std::string& note);

  // Restores everything except the hosts' drains, which wait for `finish_restoring`.
  Outcome bring_back(Isolation& isolation);
  Result<HeldHosts> finish_restoring(Isolation& isolation, const std::string& note);
  Outcome close(Isolation& isolation, IsolationState state, const std::string& note);

  // Completes or undoes an isolation that was left half applied. It takes nothing out of service, so it needs no guard.
  Outcome settle(Isolation& isolation);
  // Settles every half-applied isolation except the one whose id is `but`. Returns messages for the user.
  std::vector<std::string> settle_all(std::int64_t but = 0);

 private:
  Outcome enter(Isolation& isolation, IsolationState state, const std::string& note);
  Outcome move(const std::vector<DeviceAction>& actions, Position to, const Isolation& isolation);
  Outcome drain_hosts(const Isolation& isolation);
  Result<std::optional<std::string>> change_fabric(const Isolation& isolation, const Safeguards* safeguards);
  Outcome release_fabric(const Isolation& isolation);

  ActionRunner& actions_;
  Journal& journal_;
};

}  // namespace starctl
