#include "devices/switches/switch_os.h"

#include <algorithm>

#include "core/formats/json_tree.h"

namespace starctl {

namespace {

struct KnownKind {
  std::string_view name;
  ActionEffect effect;
  const ActionMethod* method = nullptr;
};

// Indexed by DeviceActionKind. Linux comes first, because `linux_port` is a named value.
const std::vector<KnownKind>& known_kinds() {
  static const std::vector<KnownKind> all = [] {
    std::vector<KnownKind> kinds = {{"slurm_node", ActionEffect::drains_host},
                                    {"kubernetes_node", ActionEffect::drains_host}};
    const auto add = [&](const std::optional<ActionMethod>& method, ActionEffect effect) {
      if (method && std::ranges::count(kinds, method->name, &KnownKind::name) == 0)
        kinds.push_back({method->name, effect, &*method});
    };
    const auto add_controls = [&](const SwitchControls& controls) {
      add(controls.port, ActionEffect::shuts_port);
      add(controls.traffic, ActionEffect::drains_traffic);
    };
    add_controls(switch_os(Os::linux).shell_controls);
    for (const OsTraits& each : kOsTraits) add_controls(switch_os(each.os).shell_controls);
    for (const OsTraits& each : kOsTraits) add_controls(switch_os(each.os).api_controls);
    return kinds;
  }();
  return all;
}

const std::optional<ActionMethod>& own_method(const SwitchOs& os, ActionEffect effect, bool has_password) {
  const SwitchControls& controls = os.uses_api(has_password) ? os.api_controls : os.shell_controls;
  return effect == ActionEffect::shuts_port ? controls.port : controls.traffic;
}

SwitchOs with_os_name(SwitchOs system, Os os) {
  system.name = name_of(os);
  return system;
}

}  // namespace

SwitchOs none_os() { return {}; }

const SwitchOs& switch_os(Os os) {
  static const std::array all = {
#define SWITCH_OS(name, ...) with_os_name(name##_os(), Os::name),
#include "inventory/switch_systems.inc"
#undef SWITCH_OS
  };
  return all.at(index_of(os));
}

bool SwitchOs::has(SwitchCapability capability) const {
  switch (capability) {
    case SwitchCapability::port_reading:
      return shell || api || is_read_in_band;
    case SwitchCapability::port_control:
      return shell_controls.port || api_controls.port;
    case SwitchCapability::traffic_drain:
      return shell_controls.traffic || api_controls.traffic;
    case SwitchCapability::prbs:
      return prbs != nullptr;
    case SwitchCapability::route_tables:
      return route_table_steps != nullptr;
    case SwitchCapability::path_query:
      return path_query.has_value();
    case SwitchCapability::configuration:
      return configuration != nullptr;
  }
  return false;
}

Error SwitchOs::unsupported(SwitchCapability capability) const {
  return {.message = fmt::format("starctl does not support {} for `os: {}`", name_of(capability), name),
          .kind = ErrorKind::unsupported};
}

Outcome SwitchOs::require(SwitchCapability capability) const {
  return has(capability) ? Outcome(Done{}) : unsupported(capability);
}

Result<DeviceActionKind> SwitchOs::action_kind(ActionEffect effect, bool has_password) const {
  const auto& method = own_method(*this, effect, has_password);
  if (const auto kind = method ? parse_enum<DeviceActionKind>(method->name) : std::nullopt) return *kind;
  return unsupported(effect == ActionEffect::shuts_port ? SwitchCapability::port_control
                                                        : SwitchCapability::traffic_drain);
}

std::vector<std::string_view> enum_names(DeviceActionKind /*tag*/) {
  std::vector<std::string_view> spellings(known_kinds().size());
  std::ranges::transform(known_kinds(), spellings.begin(), &KnownKind::name);
  return spellings;
}

ActionEffect effect_of(DeviceActionKind kind) { return known_kinds().at(index_of(kind)).effect; }

const ActionMethod& method_of(DeviceActionKind kind, Os runner_os, bool has_password) {
  const KnownKind& known = known_kinds().at(index_of(kind));
  const auto& own = own_method(switch_os(runner_os), known.effect, has_password);
  return own && own->name == known.name ? *own : *known.method;
}

std::string switch_support_matrix() {
  const auto columns = all_names<SwitchCapability>();
  std::string table = fmt::format("| `os` | {} |\n|---|", join(columns, " | "));
  for (std::size_t i = 0; i < columns.size(); ++i) table += "---|";
  for (const OsTraits& each : kOsTraits) {
    table += fmt::format("\n| `{}` |", name_of(each.os));
    for (std::size_t i = 0; i < columns.size(); ++i)
      table += switch_os(each.os).has(id_at<SwitchCapability>(i)) ? " yes |" : " no |";
  }
  return table + "\n";
}

Result<FactTree> api_answer_in(const Result<ApiReply>& reply) {
  if (!reply) return reply.error();
  if (reply->status / 100 != 2)
    return Error{fmt::format("its API answered HTTP {}: {}", reply->status, reply->body.substr(0, 200))};
  auto answer = parse_json_tree(reply->body);
  if (answer && (*answer)["error"].exists()) return Error{"its API refused: " + (*answer)["error"]["message"].text};
  return answer;
}

std::vector<Result<ActionState>> port_readings_in(const Result<PortTable>& table,
                                                  const std::vector<DeviceAction>& actions) {
  if (!table) return {actions.size(), table.error()};
  std::vector<Result<ActionState>> readings;
  for (const DeviceAction& action : actions) {
    const LinkPort* port = table->find(action.subject);
    if (port == nullptr || !port->state) {
      readings.emplace_back(Error{"its API does not show " + action.subject});
    } else {
      readings.emplace_back(out_of_service_if(port->state == LinkState::disabled));
    }
  }
  return readings;
}

}  // namespace starctl
