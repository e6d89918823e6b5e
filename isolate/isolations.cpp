#include "isolate/isolations.h"

#include <algorithm>
#include <thread>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {
namespace {

constexpr int kMaxReadsAfterChange = 10;  // SONiC applies a setting after its command has returned
constexpr Millis kBetweenReadings{200};
constexpr Millis kTimeToDrainASwitch{2000};
constexpr Millis kTimeToReroute{600};

// The actions with this effect, except for those that someone else had applied.
std::vector<DeviceAction> with_effect(std::vector<DeviceAction> actions, ActionEffect effect) {
  std::erase_if(actions,
                [&](const DeviceAction& action) { return action.was_out || effect_of(action.kind) != effect; });
  return actions;
}

const DeviceAction* held_by_another(const std::vector<Isolation>& history, const Isolation& isolation,
                                    const DeviceAction& action) {
  for (const Isolation& other : history) {
    const auto same =
        std::ranges::find_if(other.actions, [&](const DeviceAction& each) { return each.is_same(action); });
    if (other.is_open() && other.id != isolation.id && same != other.actions.end() && !same->was_out) return &*same;
  }
  return nullptr;
}

Outcome check_positions(const std::vector<DeviceAction>& actions, const std::vector<Result<ActionState>>& readings,
                        Position wanted) {
  for (std::size_t i = 0; i < actions.size(); ++i) {
    if (!readings[i]) return readings[i].error();
    // If someone else has drained the host, starctl's own drain still counts as removed.
    if (readings[i]->position != wanted && !(wanted == Position::in_service && readings[i]->is_drained_by_other))
      return Error{fmt::format("{} is still {}", trim(fmt::format("{} {}", actions[i].runner, actions[i].subject)),
                               wanted == Position::out ? "in service" : "out of service")};
  }
  return Done{};
}

}  // namespace

std::string drain_reason(const Isolation& isolation) {
  return printable(fmt::format("{}{}{}{}", NodeState::kOwnMark,
                               isolation.kind == PartKind::host ? "" : isolation.target + " is isolated: ",
                               isolation.reason, isolation.run.empty() ? "" : fmt::format(" (run {})", isolation.run)));
}

Outcome read_state_before(ActionRunner& actions, const std::vector<Isolation>& history, Isolation& isolation) {
  const auto readings = actions.read(isolation.actions);
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (!readings[i]) return readings[i].error();
    DeviceAction& action = isolation.actions[i];
    const bool is_out = readings[i]->position == Position::out;
    const DeviceAction* shared = is_out ? held_by_another(history, isolation, action) : nullptr;
    action.was_out = action.drains_a_host() ? readings[i]->is_drained_by_other : is_out && shared == nullptr;
    action.routes = shared != nullptr ? shared->routes : readings[i]->routes;
  }
  return Done{};
}

std::vector<DeviceAction> actions_to_release(const std::vector<Isolation>& history, const Isolation& isolation) {
  std::vector<DeviceAction> actions(isolation.actions.rbegin(), isolation.actions.rend());
  std::erase_if(actions, [&](const DeviceAction& action) {
    return action.was_out || held_by_another(history, isolation, action) != nullptr;
  });
  return actions;
}

Outcome Isolations::enter(Isolation& isolation, IsolationState state, const std::string& note) {
  isolation.state = state;
  isolation.note = note;
  return journal_.store(isolation);
}

Outcome Isolations::move(const std::vector<DeviceAction>& actions, Position to, const Isolation& isolation) {
  if (actions.empty()) return Done{};
  Outcome moved = actions_.move(actions, to, drain_reason(isolation));
  for (int reading = 1; moved; ++reading) {
    const auto readings = actions_.read(actions);
    auto checked = check_positions(actions, readings, to);
    const bool is_unread = std::ranges::any_of(readings, [](const auto& each) { return !each; });
    if (checked || is_unread || reading == kMaxReadsAfterChange) return checked;
    std::this_thread::sleep_for(kBetweenReadings);
  }
  return moved;
}

// A host that is already drained keeps its reason, which may be someone else's.
Outcome Isolations::drain_hosts(const Isolation& isolation) {
  const auto drains = with_effect(isolation.actions, ActionEffect::drains_host);
  const auto readings = actions_.read(drains);
  std::vector<DeviceAction> serving;
  for (std::size_t i = 0; i < drains.size(); ++i) {
    if (!readings[i]) return readings[i].error();
    if (readings[i]->position == Position::in_service) serving.push_back(drains[i]);
  }
  return move(serving, Position::out, isolation);
}

// Returns the reason if the change must be undone.
Result<std::optional<std::string>> Isolations::change_fabric(const Isolation& isolation, const Safeguards* safeguards) {
  using Reason = std::optional<std::string>;
  const auto is_interrupted = [&] { return safeguards != nullptr && actions_.is_interrupted(); };
  for (const auto& [phase, time] :
       {std::pair(ActionEffect::drains_traffic, kTimeToDrainASwitch), {ActionEffect::shuts_port, kTimeToReroute}}) {
    const auto actions = with_effect(isolation.actions, phase);
    if (actions.empty() || is_interrupted()) continue;
    if (const auto moved = move(actions, Position::out, isolation); !moved) return moved.error();
    if (safeguards == nullptr && phase == ActionEffect::drains_traffic) std::this_thread::sleep_for(time);
    if (auto outage = safeguards != nullptr ? safeguards->find_outage(time) : std::nullopt) return outage;
  }
  return is_interrupted() ? Reason("it was interrupted") : Reason();
}

Outcome Isolations::take_out(Isolation& isolation, const Safeguards* safeguards) {
  Outcome outcome = enter(isolation, IsolationState::isolating, "");
  if (!outcome) return outcome;
  outcome = drain_hosts(isolation);
  if (outcome && safeguards != nullptr && !safeguards->may_go_on())
    return undo(isolation, "a guard refused once its hosts were drained");
  const auto changed = outcome ? change_fabric(isolation, safeguards) : outcome.error();
  if (changed) return changed->has_value() ? undo(isolation, **changed) : Done{};
  const auto settled = settle(isolation);
  // The command may have worked, although its answer was lost.
  if (settled && isolation.state == IsolationState::out) {
    const auto outage = safeguards != nullptr ? safeguards->find_outage(kTimeToReroute) : std::nullopt;
    return outage ? undo(isolation, *outage) : Done{};
  }
  return Error{fmt::format("{}{}", changed.error().message,
                           settled ? "; what had been done is undone"
                                   : "; its state is unknown, and the next run will resolve it"),
               changed.error().remedy};
}

Outcome Isolations::release_fabric(const Isolation& isolation) {
  const auto actions = actions_to_release(journal_.isolations(), isolation);
  const auto raised = move(with_effect(actions, ActionEffect::shuts_port), Position::in_service, isolation);
  return raised ? move(with_effect(actions, ActionEffect::drains_traffic), Position::in_service, isolation) : raised;
}

Outcome Isolations::close(Isolation& isolation, IsolationState state, const std::string& note) {
  const auto drains = with_effect(actions_to_release(journal_.isolations(), isolation), ActionEffect::drains_host);
  const auto readings = actions_.read(drains);
  std::vector<Isolation> host_isolations;
  for (std::size_t i = 0; i < drains.size(); ++i) {
    if (!readings[i]) return readings[i].error();
    if (readings[i]->position == Position::out && !readings[i]->is_drained_by_other)
      host_isolations.push_back({.kind = PartKind::host,
                                 .target = percent_encode(actions_.host_of_node(drains[i].subject)),
                                 .actions = {drains[i]},
                                 .reason = isolation.reason,
                                 .run = isolation.run,
                                 .state = IsolationState::out,
                                 .note = "it was drained for " + isolation.target});
  }
  isolation.state = state;
  isolation.note = note;
  return journal_.store(isolation, std::move(host_isolations));
}

Outcome Isolations::undo(Isolation& isolation, const std::string& note) {
  const Outcome entered = enter(isolation, IsolationState::undoing, note);
  // A full disk must not prolong an outage. The journal still shows the isolation as in progress, so the next run
  // settles it.
  const Outcome released = release_fabric(isolation);
  if (!entered || !released) return released ? entered : released;
  return close(isolation, IsolationState::undone, note);
}

Outcome Isolations::bring_back(Isolation& isolation) {
  const auto entered = enter(isolation, IsolationState::restoring, "");
  return entered ? release_fabric(isolation) : entered;
}

Result<HeldHosts> Isolations::finish_restoring(Isolation& isolation, const std::string& note) {
  const auto drains = with_effect(actions_to_release(journal_.isolations(), isolation), ActionEffect::drains_host);
  auto readings = actions_.read(drains);
  std::vector<DeviceAction> own;
  for (std::size_t i = 0; i < drains.size(); ++i) {
    if (!readings[i]) return readings[i].error();
    if (!readings[i]->is_drained_by_other && readings[i]->position == Position::out) own.push_back(drains[i]);
  }
  Outcome outcome = move(own, Position::in_service, isolation);
  if (outcome) outcome = enter(isolation, IsolationState::restored, note);
  if (!outcome) return outcome.error();
  // Someone else's cordon becomes visible only after starctl's own taint is removed.
  if (!own.empty()) readings = actions_.read(drains);
  HeldHosts held;
  for (std::size_t i = 0; i < drains.size(); ++i) {
    if (!readings[i]) continue;
    if (readings[i]->is_drained_by_other) held.drained_by_another.push_back(drains[i].subject);
    if (!readings[i]->is_drained_by_other && readings[i]->is_down) held.down.push_back(drains[i].subject);
  }
  return held;
}

Outcome Isolations::settle(Isolation& isolation) {
  const std::string note = fmt::format("it was interrupted while {}", name_of(isolation.state));
  auto actions = isolation.actions;
  std::erase_if(actions, [](const DeviceAction& action) { return action.was_out; });
  const auto readings = actions_.read(actions);
  for (const auto& reading : readings) {
    if (!reading) return reading.error();
  }
  if (isolation.state != IsolationState::undoing && check_positions(actions, readings, Position::out))
    return keep(isolation, note + ", and found out of service");
  if (isolation.state != IsolationState::restoring)
    return undo(isolation, isolation.state == IsolationState::undoing ? isolation.note : note);
  const auto released = release_fabric(isolation);
  return released ? close(isolation, IsolationState::restored, note + ", and is back untested") : released;
}

std::vector<std::string> Isolations::settle_all(std::int64_t but) {
  std::vector<std::string> news;
  for (Isolation isolation : std::vector(journal_.isolations())) {
    if (!isolation.is_under_way() || isolation.id == but) continue;
    const auto settled = settle(isolation);
    news.push_back(settled ? fmt::format("{} is now {}: {}", isolation.target, name_of(isolation.state), isolation.note)
                           : fmt::format("{} was left half changed, and could not be resolved: {}", isolation.target,
                                         settled.error().message));
  }
  return news;
}

}  // namespace starctl
