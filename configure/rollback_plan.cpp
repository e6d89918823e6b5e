#include "configure/device_plan.h"
#include "core/text.h"

// A rollback undoes a setting only if two things are true. Its value is still the one that was applied, and the undo
// removes nothing that somebody has added since. For example, `no router bgp` also removes every neighbour, and
// deleting an address also deletes its routes. Settings are examined in the order of undoing, so contents come before
// their container. Whatever remains in a container by then belongs to somebody else.
namespace starctl::configure {
namespace {

constexpr std::size_t kMostDependentsNamed = 3;

struct Need {
  std::string_view user;
  std::string_view needed;
};

// If the first setting of a pair is left alone, the second must stay too, because the first depends on it.
constexpr std::array kNeedsOnAPort = {Need{"routes", "address"}, Need{"bgp_peer", "address"}, Need{"address", "state"},
                                      Need{"address", "legs"}, Need{"mtu", "legs"}};
constexpr std::array kNeedsOnADevice = {Need{"bgp.asn", "loopback.address"}, Need{"bgp.asn", "ip.forwarding"}};

bool needs(const Setting& user, const Setting& needed) {
  return std::ranges::any_of(kNeedsOnAPort,
                             [&](const Need& each) {
                               const auto port = port_in(user, each.user);
                               return port && port == port_in(needed, each.needed);
                             }) ||
         std::ranges::any_of(kNeedsOnADevice,
                             [&](const Need& each) { return user.name == each.user && needed.name == each.needed; });
}

std::string why_left_alone(const Setting& made, const PresentValue& present) {
  if (present.is_changed)
    return fmt::format("left alone: it was changed after the apply set it to {}", made.to.value_or("none"));
  if (present.dependents.empty()) return "";
  auto named = present.dependents;
  named.resize(std::min(named.size(), kMostDependentsNamed));
  const std::size_t more = present.dependents.size() - named.size();
  return fmt::format("left alone: undoing it would remove or break {}{}", join(named, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

RollbackPlan plan_rollback(const Snapshot& snapshot, const DevicePlan& now, const TuningFindings& tuning) {
  RollbackPlan rollback{{.device = now.device, .name = now.name, .unread = now.unread}};
  const SwitchConfiguration* configuration = configuration_for(snapshot.device());
  const PresentValueReader read = configuration != nullptr ? configuration->present_values(snapshot) : nullptr;
  RollbackState state{snapshot, now};
  std::vector<const Setting*> left_alone;
  for (auto made = snapshot.applied.rbegin(); made != snapshot.applied.rend(); ++made) {
    Setting& step = rollback.plan.settings.emplace_back(
        Setting{.name = made->name, .from = "(not read)", .to = made->from, .command = made->undo});
    if (now.unread) continue;
    state.undone.push_back(&*made);
    std::optional<PresentValue> present;
    if (read) present = is_tuning_setting(*made) ? present_tuning(snapshot, tuning, *made) : read(state, *made);
    if (!present) {
      rollback.unreadable.push_back(made->name);
      continue;
    }
    for (const Setting* user : left_alone) {
      if (needs(*user, *made)) present->dependents.push_back(user->name);
    }
    step.from = present->value;
    step.obstacle = why_left_alone(*made, *present);
    step.matches = step.obstacle.empty() && step.from == step.to;
    if (step.obstacle.empty()) continue;
    state.undone.pop_back();
    left_alone.push_back(&*made);
    if (!present->is_changed && present->value == made->to) rollback.still_needed.insert(made->name);
  }
  return rollback;
}

}  // namespace starctl::configure
