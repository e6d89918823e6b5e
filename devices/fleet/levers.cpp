#include "devices/fleet/levers.h"

#include "core/text.h"
#include "devices/fleet/device_commands.h"

namespace starctl {
namespace {

// A command keeps running if starctl is killed or times out. This lock makes the next run wait for it, so that the next
// run reads the final state.
constexpr const char* kDeviceLock = "exec 9</etc; flock 9 2>/dev/null; ";
constexpr const char* kUnknownRunner = "it is not in this inventory";

// The actions of one kind on one runner, and their indexes in the whole list.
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

Result<LeverReading> reading_in(const ShellControl& shell, const Lever& lever, std::string_view output) {
  if (auto reading = shell.parse(lever, output)) return std::move(*reading);
  return Error{
      fmt::format("`{}` did not show the state: {}", shell.read_command(lever), last_line(output).substr(0, 200))};
}

std::vector<Result<LeverReading>> read_nodes(Scheduler& scheduler, const std::vector<Lever>& levers) {
  const auto state = scheduler.read({});
  if (!state) return {levers.size(), state.error()};
  std::vector<Result<LeverReading>> readings;
  for (const Lever& lever : levers) {
    if (!state->nodes.contains(lever.subject)) {
      readings.emplace_back(Error{"the scheduler has no node " + lever.subject});
      continue;
    }
    const NodeState& node = state->nodes.at(lever.subject);
    readings.emplace_back(LeverReading{.position = node.is_drained ? Position::out : Position::in_service,
                                       .is_drained_by_other = node.is_drained && !node.is_by_starctl(),
                                       .is_down = node.is_down});
  }
  return readings;
}

}  // namespace

std::unique_ptr<Scheduler> Levers::scheduler_of(LeverKind kind) const {
  if (kind == LeverKind::slurm_node) return make_slurm(fleet_.pool(), inventory_);
  return make_kubernetes(fleet_.pool(), inventory_);
}

std::string Levers::host_of_node(const std::string& node) const {
  if (inventory_.find_device(node)) return node;
  const SchedulerState alone{{{node, {}}}};
  for (const Device& device : inventory_.devices()) {
    if (device.is_host() && alone.node_named(device.name)) return device.name;
  }
  return node;
}

Result<DeviceId> Levers::runner_of(const Lever& lever) const {
  if (const auto runner = inventory_.find_device(lever.runner)) return *runner;
  return Error{kUnknownRunner};
}

void Levers::log_in_ahead(const std::vector<Lever>& levers) {
  for (const Lever& lever : levers) {
    const auto runner = runner_of(lever);
    if (runner && inventory_[*runner].has_shell()) fleet_.pool().keep_shell(target_for(inventory_[*runner]));
  }
}

const ActionMethod& Levers::method_for(const Lever& lever) const {
  const auto runner = runner_of(lever);
  return method_of(lever.kind, runner ? inventory_[*runner].os : Os::none,
                   has_switch_password(fleet_.pool().options()));
}

HttpsSwitchApi Levers::api_for(const Lever& lever, const ApiControl& control) const {
  const auto options = [this, runner = runner_of(lever), port = control.default_port] {
    return runner ? api_options_for(fleet_.pool(), inventory_[*runner], port) : runner.error();
  };
  return {options, fleet_.pool().options().timeout};
}

// Neighbouring actions that are read by the same command share one run of it.
void Levers::read_by_shell(const std::vector<Lever>& levers, std::vector<Result<LeverReading>>& readings) {
  std::vector<DeviceCommand> commands;
  std::map<std::size_t, std::size_t> command_of;
  for (const LeverGroup& group : grouped(levers)) {
    const auto runner = runner_of(group.first());
    if (group.first().drains_a_host() || !runner || !method_for(group.first()).shell) continue;
    for (const std::size_t place : group.places) {
      const std::string line = kDeviceLock + method_for(group.first()).shell->read_command(levers[place]);
      if (commands.empty() || commands.back().line != line || commands.back().device != *runner)
        commands.push_back({*runner, line});
      command_of[place] = commands.size() - 1;
    }
  }
  const auto outputs = run_as_root(fleet_, inventory_, commands, "reading the state");
  for (const auto& [place, command] : command_of) {
    const auto& output = outputs[command];
    readings[place] = output ? reading_in(*method_for(levers[place]).shell, levers[place], *output) : output.error();
  }
}

std::vector<Result<LeverReading>> Levers::read(const std::vector<Lever>& levers) {
  std::vector<Result<LeverReading>> readings(levers.size(), Error{kUnknownRunner});
  read_by_shell(levers, readings);
  for (const LeverGroup& group : grouped(levers)) {
    std::vector<Result<LeverReading>> own;
    own.reserve(group.places.size());
    for (const std::size_t place : group.places) own.push_back(readings[place]);
    if (group.first().drains_a_host()) {
      own = read_nodes(*scheduler_of(group.first().kind), group.levers);
    } else if (const auto& control = method_for(group.first()).api) {
      auto api = api_for(group.first(), *control);
      control->read(api, group.levers, own);
    }
    for (std::size_t i = 0; i < own.size(); ++i)
      readings[group.places[i]] = own[i] ? own[i] : at_runner(group.first(), own[i].error());
  }
  return readings;
}

Result<std::vector<Lever>> Levers::move_by_api(const std::vector<Lever>& levers, Position to) {
  const auto& control = method_for(levers.front()).api;
  if (!control) return levers;
  auto api = api_for(levers.front(), *control);
  return control->move(api, levers, to, [&](const Lever& lever) {
    const auto readings = read({lever});
    return readings.front() && readings.front()->position == to;
  });
}

Outcome Levers::move(const std::vector<Lever>& levers, Position to, const std::string& reason) {
  Outcome outcome = Done{};
  const auto note = [&](const Lever& lever, const auto& result) {
    if (outcome && !result) outcome = at_runner(lever, result.error());
  };
  std::vector<DeviceCommand> commands;
  std::vector<Lever> commanded;
  for (const LeverGroup& group : grouped(levers)) {
    if (group.first().drains_a_host()) {
      for (const Lever& lever : group.levers) note(lever, scheduler_of(lever.kind)->move(lever.subject, to, reason));
      continue;
    }
    const auto runner = runner_of(group.first());
    const auto left = runner ? move_by_api(group.levers, to) : runner.error();
    note(group.first(), left);
    if (!left) continue;
    for (const Lever& lever : *left) {
      commands.push_back({*runner, kDeviceLock + method_for(lever).shell->move_command(lever, to)});
      commanded.push_back(lever);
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
    if (group.first().drains_a_host()) {
      for (const Lever& lever : group.levers)
        commands.push_back(scheduler_of(lever.kind)->command_for(lever.subject, to, reason));
      continue;
    }
    const ActionMethod& method = method_for(group.first());
    std::vector<std::string> lines;
    auto left = group.levers;
    if (method.api && (runner_of(group.first()) || !method.shell)) {
      auto api = api_for(group.first(), *method.api);
      left = method.api->describe(api, group.levers, to, lines);
    }
    for (const Lever& lever : left) lines.push_back(method.shell->move_command(lever, to));
    for (auto& line : lines) commands.push_back({group.first().runner, std::move(line)});
  }
  return commands;
}

}  // namespace starctl
