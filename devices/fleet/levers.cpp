#include "devices/fleet/levers.h"

#include "core/text.h"
#include "devices/cumulus/nvue_client.h"
#include "devices/fleet/api_levers.h"
#include "devices/fleet/device_commands.h"
#include "devices/fleet/shell_levers.h"
#include "devices/fleet/switch_driver.h"

namespace starctl {
namespace {

// A command outlives a controller that is killed or gives up. Whoever comes next waits for it, and so reads the truth.
constexpr const char* kInTurn = "exec 9</etc; flock 9 2>/dev/null; ";

bool is_of_eapi(LeverKind kind) { return kind == LeverKind::eapi_port || kind == LeverKind::eapi_traffic; }

struct NvueShare {
  std::vector<Lever> by_nvue;
  std::vector<Lever> by_shell;
};

NvueShare share_out(const NvueConfiguration& applied, const std::vector<Lever>& levers, Position to) {
  NvueShare share;
  for (const Lever& lever : levers) {
    if (applied.can_move(lever, to)) {
      share.by_nvue.push_back(lever);
    } else {
      share.by_shell.push_back(lever);
    }
  }
  return share;
}

// Levers of one kind and runner, and their places in the list.
struct LeverGroup {
  std::vector<Lever> levers;
  std::vector<std::size_t> places;

  const Lever& first() const { return levers.front(); }
};

std::vector<LeverGroup> grouped(const std::vector<Lever>& levers) {
  std::vector<LeverGroup> groups;
  std::map<std::pair<LeverKind, std::string>, std::size_t> known;
  for (std::size_t i = 0; i < levers.size(); ++i) {
    const auto [place, is_new] = known.try_emplace({levers[i].kind, levers[i].runner}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].levers.push_back(levers[i]);
    groups[place->second].places.push_back(i);
  }
  return groups;
}

Error at_runner(const Lever& lever, const Error& error) {
  return {lever.runner.empty() ? error.message : fmt::format("{}: {}", lever.runner, error.message), error.remedy,
          error.kind};
}

std::vector<Result<LeverReading>> read_nodes(Scheduler& scheduler, const std::vector<Lever>& levers) {
  const auto state = scheduler.read({});
  std::vector<Result<LeverReading>> readings;
  for (const Lever& lever : levers) {
    if (!state || !state->nodes.contains(lever.subject)) {
      readings.emplace_back(state ? Error{"the scheduler has no node " + lever.subject} : state.error());
      continue;
    }
    const NodeState& node = state->nodes.at(lever.subject);
    readings.emplace_back(LeverReading{node.is_drained ? Position::out : Position::in_service,
                                       node.is_drained && !node.is_by_starctl(),
                                       {},
                                       node.is_down});
  }
  return readings;
}

}  // namespace

std::unique_ptr<Scheduler> Levers::scheduler_of(LeverKind kind) const {
  return (kind == LeverKind::slurm_node ? make_slurm : make_kubernetes)(fleet_.pool(), inventory_);
}

std::string Levers::host_of_node(const std::string& node) const {
  const SchedulerState alone{{{node, {}}}};
  for (const Device& device : inventory_.find_device(node) ? std::span<const Device>() : inventory_.devices()) {
    if (device.is_host() && alone.node_named(device.name)) return device.name;
  }
  return node;
}

Result<DeviceId> Levers::runner_of(const Lever& lever) const {
  if (const auto runner = inventory_.find_device(lever.runner)) return *runner;
  return Error{"this inventory lacks it"};
}

void Levers::log_in_ahead(const std::vector<Lever>& levers) {
  for (const Lever& lever : levers) {
    const auto runner = runner_of(lever);
    if (runner && inventory_[*runner].has_shell()) fleet_.pool().keep_shell(target_for(inventory_[*runner]));
  }
}

std::vector<Result<LeverReading>> Levers::read(const std::vector<Lever>& levers) {
  std::vector<Result<LeverReading>> readings(levers.size(), Error{});
  std::vector<DeviceCommand> commands;
  std::map<std::size_t, std::size_t> command_of;
  for (const LeverGroup& group : grouped(levers)) {
    const auto runner = runner_of(group.first());
    std::vector<Result<LeverReading>> own;
    if (group.first().drains_a_host()) {
      own = read_nodes(*scheduler_of(group.first().kind), group.levers);
    } else if (!runner || is_of_eapi(group.first().kind)) {
      own = read_by_api(group.levers);
    }
    for (std::size_t i = 0; i < own.size(); ++i) readings[group.places[i]] = own[i];
    for (const std::size_t place : own.empty() ? group.places : std::vector<std::size_t>()) {
      const std::string line = kInTurn + command_to_read(levers[place]);
      if (commands.empty() || commands.back().line != line || commands.back().device != *runner)
        commands.push_back({*runner, line});
      command_of[place] = commands.size() - 1;
    }
  }
  const auto outputs = run_as_root(fleet_, inventory_, commands, "reading the state");
  for (const auto& [place, command] : command_of)
    readings[place] = outputs[command] ? reading_in(levers[place], *outputs[command]) : outputs[command].error();
  for (const LeverGroup& group : grouped(levers)) {
    if (may_use_nvue(group.first())) add_nvue_readings(group.levers, group.places, readings);
  }
  for (std::size_t i = 0; i < levers.size(); ++i) {
    if (!readings[i]) readings[i] = at_runner(levers[i], readings[i].error());
  }
  return readings;
}

Result<HttpsOptions> Levers::api_of(const Lever& lever) const {
  const auto runner = runner_of(lever);
  return runner ? api_options_for(fleet_.pool(), inventory_[*runner]) : runner.error();
}

std::vector<Result<LeverReading>> Levers::read_by_api(const std::vector<Lever>& levers) {
  const auto options = api_of(levers.front());
  if (!options) return {levers.size(), options.error()};
  HttpsClient api(*options);
  return read_through(api, levers);
}

Outcome Levers::move_by_api(const std::vector<Lever>& levers, Position to) {
  const auto options = api_of(levers.front());
  if (!options) return options.error();
  HttpsClient api(*options);
  return move_through_eapi(api, levers, to);
}

bool Levers::may_use_nvue(const Lever& lever) const {
  const auto runner = runner_of(lever);
  return runner && (lever.kind == LeverKind::nvue_port || (lever.kind == LeverKind::frr_traffic &&
                                                           speaks_nvue(inventory_[*runner], fleet_.pool().options())));
}

// `readings` are the shell's. A lever that NVUE manages is out if either says so, and needs no root to be read.
void Levers::add_nvue_readings(const std::vector<Lever>& levers, const std::vector<std::size_t>& places,
                               std::vector<Result<LeverReading>>& readings) {
  const auto fail_all = [&](const Error& error) {
    for (const std::size_t place : places) readings[place] = error;
  };
  const auto options = api_of(levers.front());
  if (!options) return fail_all(options.error());
  HttpsClient api(*options);
  const auto applied = NvueConfiguration::read(api, options->timeout);
  if (!applied) return fail_all(applied.error());
  const auto ports = levers.front().shuts_a_port() ? read_through(api, levers) : std::vector<Result<LeverReading>>();
  for (std::size_t i = 0; i < levers.size(); ++i) {
    const auto position = applied->position_of(levers[i]);
    if (!position) continue;
    const auto by_nvue = ports.empty() ? Result<LeverReading>(LeverReading{*position}) : ports[i];
    auto& reading = readings[places[i]];
    if (!reading || (by_nvue && by_nvue->position == Position::out)) reading = by_nvue;
  }
}

Result<std::vector<Lever>> Levers::move_by_nvue(const std::vector<Lever>& levers, Position to) {
  const auto options = api_of(levers.front());
  if (!options) return options.error();
  HttpsClient api(*options);
  const auto applied = NvueConfiguration::read(api, options->timeout);
  if (!applied) return applied.error();
  NvueShare share = share_out(*applied, levers, to);
  // A switch that NVUE manages may give no root, so its shell is told only what is needed.
  std::erase_if(share.by_shell, [&](const Lever& lever) {
    if (!applied->position_of(lever)) return false;
    const auto readings = read({lever});
    return readings.front() && readings.front()->position == to;
  });
  if (share.by_nvue.empty()) return std::move(share.by_shell);
  const auto end = apply_nvue_revision(api, applied->patch_to_move(share.by_nvue, to), options->timeout);
  if (!end) return end.error();
  if (*end == NvueApply::applied) return std::move(share.by_shell);
  if (to == Position::out) return levers;
  // The shell could bring it back, but NVUE would take it out again at its next apply or at a reboot.
  return Error{"NVUE holds it out of service, and warns before an apply, as when its files were edited by hand",
               "Put it back in service with `nv set` on the switch, and read the warning of `nv config apply`."};
}

std::vector<Lever> Levers::add_nvue_requests(const std::vector<Lever>& levers, Position to,
                                             std::vector<ShownCommand>& commands) {
  const auto options = api_of(levers.front());
  if (!options) return {};
  HttpsClient api(*options);
  const auto applied = NvueConfiguration::read(api, options->timeout);
  if (!applied) return {};  // a move would fail before its first command
  NvueShare share = share_out(*applied, levers, to);
  if (share.by_nvue.empty()) return std::move(share.by_shell);
  for (const auto& request : nvue_requests_for(applied->patch_to_move(share.by_nvue, to)))
    commands.push_back({levers.front().runner, request});
  return std::move(share.by_shell);
}

Outcome Levers::move(const std::vector<Lever>& levers, Position to, const std::string& reason) {
  Outcome outcome = Done{};
  const auto note = [&](const Lever& lever, const auto& result) {
    if (outcome && !result) outcome = at_runner(lever, result.error());
  };
  std::vector<DeviceCommand> commands;
  std::vector<Lever> commanded;
  for (const LeverGroup& group : grouped(levers)) {
    if (is_of_eapi(group.first().kind)) {
      note(group.first(), move_by_api(group.levers, to));
      continue;
    }
    const auto left = may_use_nvue(group.first()) ? move_by_nvue(group.levers, to) : group.levers;
    note(group.first(), left);
    if (!left) continue;
    for (const Lever& lever : *left) {
      if (lever.drains_a_host()) {
        note(lever, scheduler_of(lever.kind)->move(lever.subject, to, reason));
      } else if (const auto runner = runner_of(lever)) {
        commands.push_back({*runner, kInTurn + command_to_move(lever, to)});
        commanded.push_back(lever);
      } else {
        note(lever, runner);
      }
    }
  }
  const auto outputs = run_as_root(fleet_, inventory_, commands, "changing");
  for (std::size_t i = 0; i < outputs.size(); ++i) note(commanded[i], outputs[i]);
  return outcome;
}

std::vector<ShownCommand> Levers::commands_for(const std::vector<Lever>& levers, Position to,
                                               const std::string& reason) {
  std::vector<ShownCommand> commands;
  for (const LeverGroup& group : grouped(levers)) {
    if (is_of_eapi(group.first().kind)) {
      commands.push_back({group.first().runner, eapi_request_to_move(group.levers, to)});
      continue;
    }
    const auto left = may_use_nvue(group.first()) ? add_nvue_requests(group.levers, to, commands) : group.levers;
    for (const Lever& lever : left)
      commands.push_back(lever.drains_a_host() ? scheduler_of(lever.kind)->command_for(lever.subject, to, reason)
                                               : ShownCommand{lever.runner, command_to_move(lever, to)});
  }
  return commands;
}

}  // namespace starctl
