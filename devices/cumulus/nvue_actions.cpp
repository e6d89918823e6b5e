#include "devices/cumulus/nvue_actions.h"

#include <algorithm>

#include "core/text.h"
#include "devices/cumulus/nvue.h"
#include "devices/cumulus/nvue_revision.h"

namespace starctl {
namespace {

// NVUE asks `ays` ("are you sure?") before it overwrites a file that it did not write, and `ignore_fail` when a service
// did not take the change.
constexpr const char* kApplyRevision =
    R"({"state":"apply","auto-prompt":{"ays":"ays_no","ignore_fail":"ignore_fail_no"}})";

// Cumulus Linux 5.15 renamed `enable: on` to `state: enabled`, and every other `on` and `off` likewise.
bool is_switched_on(const FactTree& value) { return equals_any(value.text, {"on", "enabled"}); }

enum class NvueApply : std::uint8_t { applied, declined };  // declined: NVUE gave a warning, and nothing changed

Result<NvueApply> apply_nvue_revision(SwitchApi& api, const std::string& patch) {
  const auto name = make_revision(api, {patch});
  const auto revision = name ? advance_revision(api, *name, kApplyRevision, RevisionState::asks) : name.error();
  if (!revision) return revision.error();
  if (revision->is_applied()) return NvueApply::applied;
  if (revision->state == RevisionState::declined) return NvueApply::declined;
  return Error{revision->describe()};
}

// An action that NVUE manages is out of service if either NVUE or the shell says so. Reading it needs no root.
void read_by_nvue(SwitchApi& api, const std::vector<DeviceAction>& actions,
                  std::vector<Result<ActionState>>& readings) {
  const auto applied = NvueConfiguration::read(api, api.timeout());
  if (!applied) return readings.assign(actions.size(), applied.error());
  std::vector<Result<ActionState>> ports;
  if (actions.front().shuts_a_port()) {
    const std::string resource = nvue_resources(ReadKind::login).front();
    const auto reply = get_nvue_resource(api, resource);
    const auto answer = api_answer_in(reply);
    ports = port_readings_in(answer ? nvue_ports({{.name = resource, .out = reply->body}}) : answer.error(), actions);
  }
  for (std::size_t i = 0; i < actions.size(); ++i) {
    const auto position = applied->position_of(actions[i]);
    if (!position) continue;
    const auto by_nvue = ports.empty() ? Result<ActionState>(ActionState{*position}) : ports[i];
    if (!readings[i] || (by_nvue && by_nvue->position == Position::out)) readings[i] = by_nvue;
  }
}

struct NvueSplit {
  std::vector<DeviceAction> by_nvue;
  std::vector<DeviceAction> by_shell;
};

NvueSplit split_actions(const NvueConfiguration& applied, const std::vector<DeviceAction>& actions, Position to) {
  NvueSplit parts;
  std::ranges::partition_copy(actions, std::back_inserter(parts.by_nvue), std::back_inserter(parts.by_shell),
                              [&](const DeviceAction& action) { return applied.can_move(action, to); });
  return parts;
}

Result<std::vector<DeviceAction>> move_by_nvue(SwitchApi& api, const std::vector<DeviceAction>& actions, Position to,
                                               const ApiControl::IsMoved& is_moved) {
  const auto applied = NvueConfiguration::read(api, api.timeout());
  if (!applied) return applied.error();
  NvueSplit parts = split_actions(*applied, actions, to);
  // A switch that NVUE manages may not allow root, so its shell gets only the commands that are needed.
  std::erase_if(parts.by_shell,
                [&](const DeviceAction& action) { return applied->position_of(action) && is_moved(action); });
  if (parts.by_nvue.empty()) return std::move(parts.by_shell);
  const auto end = apply_nvue_revision(api, applied->patch_to_move(parts.by_nvue, to));
  if (!end) return end.error();
  if (*end == NvueApply::applied) return std::move(parts.by_shell);
  if (to == Position::out) return actions;
  // The shell could restore the port or traffic, but NVUE would take it out again at its next apply or at a reboot.
  return Error{"NVUE keeps it out of service, and warns before an apply. Its files may have been edited by hand",
               "Put it back in service with `nv set` on the switch, and read the warning of `nv config apply`."};
}

std::vector<DeviceAction> describe_nvue_move(SwitchApi& api, const std::vector<DeviceAction>& actions, Position to,
                                             std::vector<std::string>& requests) {
  const auto applied = NvueConfiguration::read(api, api.timeout());
  if (!applied) return {};  // a move would fail before its first command
  NvueSplit parts = split_actions(*applied, actions, to);
  if (!parts.by_nvue.empty())
    requests.insert(requests.end(),
                    {"POST /nvue_v1/revision", "PATCH /nvue_v1/?rev=ID " + applied->patch_to_move(parts.by_nvue, to),
                     fmt::format("PATCH /nvue_v1/revision/ID {}", kApplyRevision)});
  return std::move(parts.by_shell);
}

}  // namespace

Result<NvueConfiguration> NvueConfiguration::read(SwitchApi& api, Millis timeout) {
  if (const auto idle = await_other_revisions(api, timeout); !idle) return idle.error();
  auto applied = api_answer_in(api.get("/nvue_v1/?rev=applied&filled=false"));
  if (!applied) return applied.error();
  return NvueConfiguration(std::move(*applied));
}

std::optional<Position> NvueConfiguration::position_of(const DeviceAction& action) const {
  const char* file = action.shuts_a_port() ? "/etc/network/interfaces" : "/etc/frr/frr.conf";
  if (applied_["system"]["config"]["apply"]["ignore"][file].exists()) return std::nullopt;
  if (!action.shuts_a_port()) {
    const FactTree& bgp = applied_["router"]["bgp"];
    if (!is_switched_on(bgp.first_of({"state", "enable"}))) return std::nullopt;
    return is_switched_on(bgp["graceful-shutdown"]) ? Position::out : Position::in_service;
  }
  std::optional<Position> position;
  for (const FactTree& interface : applied_["interface"].children) {
    if (std::ranges::count(nvue_interfaces_in(interface.key), action.subject) == 0) continue;
    if (interface["link"]["state"]["down"].exists()) return Position::out;
    position = Position::in_service;
  }
  return position;
}

bool NvueConfiguration::can_move(const DeviceAction& action, Position to) const {
  const auto position = position_of(action);
  return position && position != to;
}

std::string NvueConfiguration::patch_to_move(const std::vector<DeviceAction>& actions, Position to) const {
  const bool out = to == Position::out;
  if (!actions.front().shuts_a_port()) {
    const bool has_newer_words = applied_["router"]["bgp"]["state"].exists();
    const auto [on, off] = has_newer_words ? std::pair("enabled", "disabled") : std::pair("on", "off");
    return fmt::format(R"({{"router":{{"bgp":{{"graceful-shutdown":"{}"}}}}}})", out ? on : off);
  }
  std::vector<std::string> ports;
  ports.reserve(actions.size());
  for (const DeviceAction& action : actions)
    ports.push_back(fmt::format(R"("{}":{{"link":{{"state":{{"{}":{{}}}}}}}})", action.subject, out ? "down" : "up"));
  return fmt::format(R"({{"interface":{{{}}}}})", join(ports, ","));
}

ApiControl nvue_control() { return {kNvuePort, read_by_nvue, move_by_nvue, describe_nvue_move}; }

}  // namespace starctl
