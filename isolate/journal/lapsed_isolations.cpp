#include "isolate/journal/lapsed_isolations.h"

#include <algorithm>

#include "core/escape.h"
#include "isolate/journal/journal.h"

namespace starctl {
namespace {

std::vector<Isolation> isolations_out(const std::string& state_dir, const Inventory& inventory) {
  auto open = Journal::peek(state_dir, inventory.name, WallTime::max());
  if (!open) return {};  // the callers have already reported this error
  std::erase_if(*open, [](const Isolation& each) { return each.state != IsolationState::out; });
  return std::move(*open);
}

}  // namespace

std::string describe(const LapsedIsolation& lapsed) {
  const std::string target = shell_quote(lapsed.target);
  return fmt::format(
      "{} has come back in service, though starctl had isolated it. Run `starctl isolate {} --apply`, or `starctl "
      "restore {} --apply` if it has been repaired.",
      lapsed.target, target, target);
}

IsolationStates read_isolation_states(ActionRunner& actions, const Inventory& inventory, const std::string& state_dir,
                                      const std::function<bool(DeviceId)>& may_ask) {
  IsolationStates states;
  const auto held = isolations_out(state_dir, inventory);
  std::vector<DeviceAction> asked;
  std::vector<const Isolation*> owners;
  for (const Isolation& isolation : held) {
    for (const DeviceAction& action : isolation.actions) {
      if (action.was_out) continue;
      if (const auto runner = inventory.find_device(action.runner); runner && may_ask && !may_ask(*runner)) {
        states.unread[isolation.target] = {action.runner + " was not reached"};
        continue;
      }
      asked.push_back(action);
      owners.push_back(&isolation);
    }
  }
  if (asked.empty()) return states;
  const auto readings = actions.read(asked);
  // A restore may have started while the devices were being read.
  const auto still_out = isolations_out(state_dir, inventory);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const Isolation& owner = *owners[i];
    if (!readings[i]) states.unread[owner.target] = readings[i].error();
    const bool is_unchanged = std::ranges::any_of(
        still_out, [&](const Isolation& each) { return each.id == owner.id && each.changed == owner.changed; });
    if (!readings[i] || readings[i]->position == Position::out || !is_unchanged) continue;
    if (states.lapsed.empty() || states.lapsed.back().target != owner.target) states.lapsed.push_back({owner.target});
    if (!asked[i].drains_a_host()) states.lapsed.back().is_in_the_fabric = true;
  }
  for (const LapsedIsolation& lapsed : states.lapsed) states.unread.erase(lapsed.target);
  return states;
}

}  // namespace starctl
