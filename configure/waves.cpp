#include "configure/waves.h"

#include "core/text.h"
#include "devices/settings/later_changes.h"

namespace starctl::configure {
namespace {

constexpr std::size_t kGrowth = 4;  // each wave is this many times larger than the last, up to kLargestWave
constexpr std::size_t kLargestWave = 256;

// Whether the device at the cable's other end still has a change due, up to the step `last`, that affects this cable.
bool awaits_far_end(const Inventory& inventory, const DevicePlans& latest, PortId port, SettingStep last) {
  const auto far = latest.find(inventory.device_at(peer_of(port)));
  return far != latest.end() && std::ranges::any_of(far->second.settings, [&](const Setting& each) {
           return each.is_due() && each.step <= last && each.port.value_or(peer_of(port)) == peer_of(port);
         });
}

// One miswired cable must not stop a rollout, so it is enough that some of the new sessions come up.
std::optional<std::string> session_problem(const Inventory& inventory, const DevicePlan& before,
                                           const DevicePlan& after, const DevicePlans& latest) {
  std::size_t expected = 0;
  std::size_t established = 0;
  for (const auto& [port, is_up] : after.sessions) {
    if (awaits_far_end(inventory, latest, port, SettingStep::routing)) continue;
    if (!is_up && before.sessions.contains(port) && before.sessions.at(port))
      return fmt::format("the BGP session on {} went down", inventory[port].name);
    const auto far = latest.find(inventory.device_at(peer_of(port)));
    const bool is_far_ready = far != latest.end() && far->second.sessions.contains(peer_of(port));
    if (before.sessions.contains(port) || !after.linked.contains(port) || !is_far_ready) continue;
    ++expected;
    established += is_up ? 1 : 0;
  }
  if (expected == 0 || established > 0) return std::nullopt;
  return fmt::format("none of its {} came up", counted(expected, "new BGP session"));
}

}  // namespace

std::vector<Wave> waves_of(const Inventory& inventory, const std::vector<DeviceId>& devices) {
  std::vector<Wave> waves;
  for (const Role role : {Role::core, Role::spine, Role::leaf, Role::host}) {
    std::set<std::pair<Os, std::string>> kinds;
    Wave canaries;
    Wave rest;
    for (const DeviceId id : devices) {
      if (inventory[id].role == role)
        (kinds.emplace(inventory[id].os, inventory[id].profile).second ? canaries : rest).push_back(id);
    }
    // The canaries of a small tier may be all of its switches, so those above the leaves go one at a time.
    if (is_above_leaves(role)) {
      for (const DeviceId id : canaries) waves.push_back({id});
    } else if (!canaries.empty()) {
      waves.push_back(canaries);
    }
    std::size_t size = 1;
    for (const DeviceId id : rest) {
      if (size == 1 || waves.back().size() == size) {
        size = std::min(size * kGrowth, kLargestWave);
        waves.emplace_back();
      }
      waves.back().push_back(id);
    }
  }
  return waves;
}

std::vector<PortId> sessions_cut_by(const Inventory& inventory, const DevicePlan& plan, const DevicePlans& all) {
  std::vector<PortId> ports;
  for (const Setting& each : plan.settings) {
    if (!each.is_due() || !each.port || !each.from || !port_in(each, "address")) continue;
    const auto session = plan.sessions.find(*each.port);
    if (session != plan.sessions.end() && session->second && !all.contains(inventory.device_at(peer_of(*each.port))))
      ports.push_back(*each.port);
  }
  return ports;
}

std::optional<std::string> problem_after(const Inventory& inventory, const DevicePlan& before, const Edit& edit,
                                         const DevicePlans& latest) {
  const DevicePlan& after = latest.at(before.device);
  if (after.unread) return "it could not be read again: " + after.unread->message;
  std::map<std::string_view, const Setting*> now;
  for (const Setting& each : after.settings) now[each.name] = &each;
  for (const Setting& made : edit.settings) {
    const auto found = now.find(made.name);
    if (found != now.end() && found->second->is_due())
      return fmt::format("{} is {}, not {}", made.name, found->second->from.value_or("unset"),
                         made.to.value_or("unset"));
    if (found == now.end() && !after.gaps.empty() && after.gaps != before.gaps)
      return fmt::format("{} could not be read again: {}", made.name, after.gaps.back());
  }
  // A new breakout mode takes its ports down. The second pass brings them up again.
  if (edit.settings.front().step == SettingStep::preparation) return std::nullopt;
  for (const PortId port : before.linked) {
    if (!after.linked.contains(port) && !awaits_far_end(inventory, latest, port, SettingStep::addresses))
      return fmt::format("{} lost its link", inventory[port].name);
  }
  for (const Setting& made : edit.settings) {
    if (made.port && port_in(made, "bgp_peer") && !after.sessions.contains(*made.port))
      return fmt::format("BGP lists no session on {}", inventory[*made.port].name);
  }
  return session_problem(inventory, before, after, latest);
}

}  // namespace starctl::configure
