#include "configure/device_plan.h"

#include "core/text.h"
#include "devices/linux/linux_configuration.h"
#include "devices/parsing/value_text.h"
#include "devices/switches/api_settings.h"
#include "devices/switches/switch_os.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

std::optional<Error> why_unread(const Snapshot& snapshot) {
  const DeviceFacts& facts = snapshot.facts();
  if (!facts.login) return facts.login.error();
  if (facts.lost) return facts.lost;
  if (!facts.interfaces) return facts.interfaces.error();
  if (snapshot.device().is_host() || port_table_of(facts) != nullptr) return std::nullopt;
  return facts.readings.contains(ReadKind::health) ? facts.readings.at(ReadKind::health).error() : not_collected();
}

// For a switch that starctl cannot configure: lists the differences, but gives no setting a command.
void add_unsupported(const Snapshot& snapshot, const std::string& why, DevicePlan& plan) {
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (add_if_absent(snapshot, port, plan.settings)) continue;
    for (Setting& setting : port_settings_of(snapshot, port, std::nullopt).all())
      add_to_port(port, std::move(setting), plan.settings);
    const PortQos& qos = port.now.qos;
    for (Setting& setting : queue_settings_of(snapshot, port, qos).all()) {
      if (setting.from || (qos.dscp && setting.name.starts_with("dscp")))
        add_to_port(port, std::move(setting), plan.settings);
    }
  }
  for (const PlannedPeer& peer : planned_peers(snapshot)) {
    const bool has_session = plan.sessions.contains(peer.port.id);
    if (snapshot.device().asn)
      add_to_port(peer.port, {"bgp_peer", {}, peer.id(), has_session, SettingStep::routing}, plan.settings);
  }
  for (Setting& setting : plan.settings) setting.obstacle = why;
}

void add_device_settings(Snapshot& snapshot, DevicePlan& plan) {
  const SwitchConfiguration* configuration = configuration_for(snapshot.device());
  const auto os = name_of(snapshot.device().os);
  if (configuration == nullptr)
    return add_unsupported(snapshot, fmt::format("starctl cannot apply settings to {}", os), plan);
  if (configuration->commit != nullptr) {
    if (snapshot.answer(kConfigurationItem).empty())
      return add_unsupported(
          snapshot, fmt::format("starctl configures {} through its API, which needs the switch password", os), plan);
    if (!snapshot.access) snapshot.access = api_access(snapshot);
  }
  configuration->add_settings(snapshot, plan);
}

void add_operational_state(const Snapshot& snapshot, DevicePlan& plan) {
  const PortTable* table = port_table_of(snapshot.facts());
  const auto sessions = table != nullptr ? table->bgp.or_empty() : std::vector<BgpSession>();
  std::vector<std::string> unaddressed;
  for (const ManagedPort& port : managed_ports(snapshot)) {
    if (port.now.state == LinkState::up) plan.linked.insert(port.id);
    for (const BgpSession& session : sessions) {
      if (runs_on(session, port.now, snapshot.inventory()[peer_of(port.id)].address))
        plan.sessions[port.id] = plan.sessions[port.id] || session.is_up();
    }
    const Interface* addressed = find_addressed_interface(snapshot.inventory(), port.id, snapshot.facts());
    if (snapshot.device().is_host() && !snapshot.inventory()[port.id].address && bond_of(snapshot, port) == nullptr &&
        !port.now.name.empty() && (addressed == nullptr || !addressed->has_address()))
      unaddressed.push_back(port.name);
  }
  if (!unaddressed.empty())
    plan.notes.push_back(
        fmt::format("neither the host nor the plan has an address for {}; `starctl inventory assign` adds them",
                    join(unaddressed, ", ")));
  for (const PortId port : snapshot.inventory().ports_of(snapshot.id)) {
    if (snapshot.intent.isolated.contains(cable_of(port)))
      plan.notes.push_back(snapshot.inventory()[port].name + " is isolated, and is left alone");
  }
}

constexpr std::size_t kMostDependentsNamed = 3;

struct Need {
  std::string_view user;
  std::string_view needed;
};

// The first setting of each pair depends on the second. If a rollback keeps the first, it must keep the second too.
constexpr std::array kNeedsOnAPort = {
    Need{"routes", "address"},       Need{"bgp_peer", "address"}, Need{"address", "state"},
    Need{"address", "legs"},         Need{"mtu", "legs"},         Need{"address", "routed"},
    Need{"bgp_peer", "link_local"},  Need{"bgp_peer", "state"},   Need{"saved_config", "routes"},
    Need{"saved_config", "address"}, Need{"saved_config", "mtu"}, Need{"saved_config", "legs"}};
constexpr std::array kNeedsOnADevice = {Need{"bgp.asn", "loopback.address"}, Need{"bgp.asn", "ip.forwarding"},
                                        Need{"bgp.asn", "ipv6.forwarding"}, Need{"bgp.asn", "ip.over_ipv6"}};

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

const SwitchConfiguration* configuration_for(const Device& device) {
  return device.is_host() ? &linux_configuration() : switch_os(device.os).configuration;
}

std::string state_steps(const Snapshot& snapshot, const TuningFindings& tuning) {
  const SwitchConfiguration* configuration = configuration_for(snapshot.device());
  if (configuration == nullptr || why_unread(snapshot)) return "";
  return configuration->read_steps(snapshot) +
         (snapshot.device().is_host() ? host_network_steps(snapshot) + tuning_steps(tuning) : "");
}

DevicePlan plan_device(Snapshot& snapshot, Result<std::vector<Captured>> answers, const TuningFindings& tuning) {
  const Device& device = snapshot.device();
  DevicePlan plan{
      .device = snapshot.id, .name = device.name, .unread = answers ? why_unread(snapshot) : answers.error()};
  if (plan.unread) return plan;
  snapshot.answers = std::move(*answers);
  const std::string files = snapshot.answer("files");
  for (const auto line : split_lines(files))
    snapshot.files[std::string(line.substr(0, line.find(':')))] = text_after(line, ":");

  add_operational_state(snapshot, plan);
  add_device_settings(snapshot, plan);
  if (device.is_host() && !plan.unread) {
    add_host_network(snapshot, plan);
    add_tuning(snapshot, tuning, plan);
  }
  std::ranges::stable_sort(plan.settings, {}, &Setting::step);
  return plan;
}

// A rollback undoes a setting only if two things are true. Its value is still the one that was applied, and the undo
// removes nothing that somebody has added since. For example, `no router bgp` also removes every neighbour, and
// deleting an address also deletes its routes. Settings are examined in the order of undoing, so contents come before
// their container. Whatever remains in a container by then belongs to somebody else.
RollbackPlan plan_rollback(const Snapshot& snapshot, const DevicePlan& now, const TuningFindings& tuning) {
  RollbackPlan rollback{{.device = now.device, .name = now.name, .unread = now.unread}};
  const SwitchConfiguration* configuration = configuration_for(snapshot.device());
  PresentValueReader read = configuration != nullptr ? configuration->present_values(snapshot) : nullptr;
  if (snapshot.device().is_host()) read = with_host_values(read);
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
    if (step.obstacle.empty() && !present->objection.empty()) rollback.objection = present->objection;
    if (step.obstacle.empty()) continue;
    state.undone.pop_back();
    left_alone.push_back(&*made);
    if (!present->is_changed && present->value == made->to) rollback.still_needed.insert(made->name);
  }
  return rollback;
}

}  // namespace starctl::configure
