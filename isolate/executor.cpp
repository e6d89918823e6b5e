#include "isolate/executor.h"

#include <spdlog/spdlog.h>

#include <set>
#include <thread>

#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"
#include "isolate/isolations.h"

namespace starctl {

Result<std::vector<Outcome>> Executor::apply(std::vector<Change> changes) {
  std::vector<DeviceCommand> commands;
  for (const Change& change : changes) {
    const auto runner = inventory_.find_device(change.runner);
    if (!runner) return Error{"the inventory has no " + change.runner};
    commands.push_back({*runner, change.command});
  }
  if (const auto written = journal_.begin(changes); !written) return written.error();
  std::vector<Outcome> outcomes;
  for (const auto& output : run_as_root(fleet_, inventory_, commands, "changing")) {
    const Change& change = changes[outcomes.size()];
    spdlog::log(output ? spdlog::level::info : spdlog::level::warn, "{}: change {} {}", change.target, change.id,
                output ? "applied" : "failed: " + output.error().message);
    outcomes.push_back(output ? Outcome(Done{}) : output.error());
  }
  return outcomes;
}

std::map<std::string, Error> Executor::try_undoing() {
  std::map<std::string, Error> remaining;
  std::vector<Change> tried;
  std::vector<DeviceCommand> commands;
  for (const Change& change : journal_.unfinished()) {
    const auto runner = inventory_.find_device(change.runner);
    if (!runner) {
      remaining[change.target] = {
          fmt::format("{} was left changed, and this inventory has no {}", change.target, change.runner)};
      continue;
    }
    tried.push_back(change);
    commands.push_back({*runner, change.undo});
  }
  const auto outputs = run_as_root(fleet_, inventory_, commands, "undoing");
  std::set<std::string> undone;
  for (std::size_t i = 0; i < tried.size(); ++i) {
    spdlog::log(outputs[i] ? spdlog::level::info : spdlog::level::warn, "{}: change {} {}", tried[i].target,
                tried[i].id, outputs[i] ? "undone" : "could not be undone: " + outputs[i].error().message);
    if (outputs[i]) undone.insert(tried[i].id);
    if (!outputs[i])
      remaining[tried[i].target] = {
          fmt::format("{} could not be restored: {}", tried[i].target, outputs[i].error().message),
          fmt::format("The next run tries again. By hand, on {}: {}", tried[i].runner, tried[i].undo)};
  }
  // If this write fails, the next run repeats the undo commands, which is harmless.
  static_cast<void>(journal_.finish(undone));
  return remaining;
}

// Tries again, because a switch that is reached through the fabric may answer only after other ports are restored.
std::map<std::string, Error> Executor::undo_all() {
  constexpr int kTries = 3;
  auto remaining = try_undoing();
  for (int tries = 1; tries < kTries && !remaining.empty(); ++tries) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    remaining = try_undoing();
  }
  return remaining;
}

namespace {

void record_isolated(Fleet& fleet, const Inventory& inventory, const std::vector<Isolation>& history) {
  OutOfService isolated;
  for (const CableId cable : isolated_cables(inventory, history)) {
    for (const PortId end : ends_of(cable)) isolated.ports.push_back(name_port(inventory, end));
  }
  if (!isolated.ports.empty()) fleet.record(std::move(isolated));
}

}  // namespace

std::vector<std::string> recover(Fleet& fleet, const Inventory& inventory, const std::string& state_dir) {
  constexpr Millis kLockTimeout{500};
  if (!Journal::exists(state_dir, inventory.name)) return {};
  auto journal = Journal::open(state_dir, inventory.name, kLockTimeout);
  if (!journal && journal.error().kind == ErrorKind::timed_out)
    fleet.record(Interference{{"another starctl is taking links down", "Run again when it has ended."}});
  if (!journal) {
    const auto history = Journal::peek(state_dir, inventory.name);
    if (history) record_isolated(fleet, inventory, *history);
    return {history ? journal.error().message : fmt::format("{}. {}", history.error().message, history.error().remedy)};
  }
  Executor executor(fleet, inventory, std::move(*journal));
  ActionRunner actions(fleet, inventory);
  auto messages = Isolations(actions, executor.journal()).settle_all();
  record_isolated(fleet, inventory, executor.journal().isolations());
  const std::size_t left = executor.unfinished();
  if (left == 0) return messages;
  const auto remaining = executor.undo_all();
  messages.push_back(fmt::format("an earlier run left {} behind; {} now undone", counted(left, "change"),
                                 left - executor.unfinished()));
  Interference held{{"an earlier run left its link in test mode",
                     "Restore the port with the command that this run printed at its start."}};
  for (const auto& [target, why] : remaining) {
    messages.push_back(fmt::format("{}. {}", why.message, why.remedy));
    const auto colon = std::min(target.find(':'), target.size());
    held.ports.push_back(
        {percent_decode(target.substr(0, colon)), percent_decode(target.substr(std::min(colon + 1, target.size())))});
  }
  if (!held.ports.empty()) fleet.record(held);
  return messages;
}

}  // namespace starctl
