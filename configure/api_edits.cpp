#include "configure/api_edits.h"

#include "devices/fleet/switch_driver.h"
#include "devices/parsing/value_text.h"
#include "evidence/device_facts.h"

namespace starctl::configure {
namespace {

const ConfirmedCommit* commit_of(const Device& device) {
  const SwitchConfiguration* configuration = configuration_for(device);
  return configuration == nullptr ? nullptr : configuration->commit;
}

Result<HttpsOptions> commit_options(Fleet& fleet, const Device& device) {
  const auto& api = switch_os(device.os).api;
  if (commit_of(device) == nullptr || !api) return Error{"the change was made for another `os`"};
  return api_options_for(fleet.pool(), device, api->default_port);
}

// Each call is a new connection, so a confirmation proves that the switch still accepts a login.
template <class T>
void queue_api_work(Fleet& fleet, const Device& device, std::function<Result<T>(SwitchApi&)> work, Result<T>& result) {
  const auto options = commit_options(fleet, device);
  if (!options) {
    result = options.error();
    return;
  }
  fleet.pool().offload(
      [&result, options = *options, work = std::move(work)](const std::atomic<bool>& stop) {
        HttpsSwitchApi api([&] { return options; }, options.timeout, stop);
        result = work(api);
      },
      [] {});
}

std::string host_in(std::string_view origin) {
  const auto host = text_after(origin.substr(0, origin.rfind(':')), "//");
  return std::string(host.starts_with('[') ? text_between(host, "[", "]") : host);
}

}  // namespace

ApiConfigurations::ApiConfigurations(Fleet& fleet, const Inventory& inventory, const ClusterFacts& facts,
                                     const std::vector<DeviceId>& devices) {
  for (const DeviceId id : devices) {
    const ConfirmedCommit* commit = commit_of(inventory[id]);
    if (commit == nullptr || !facts[id].login || !is_reached_by_api(inventory[id], fleet.pool().options())) continue;
    const auto options = commit_options(fleet, inventory[id]);
    const auto read = [commit, host = options ? host_in(options->origin) : ""](SwitchApi& api) {
      using Items = Result<std::vector<Captured>>;
      const auto text = commit->read(api);
      return text ? Items(std::vector<Captured>{{.name = kConfigurationItem, .out = *text},
                                                {.name = kApiHostItem, .out = host}})
                  : Items(text.error());
    };
    queue_api_work<std::vector<Captured>>(fleet, inventory[id], read,
                                          items_.emplace(id, not_collected()).first->second);
  }
  if (!items_.empty()) fleet.pool().finish([&] { fleet.tick({"reading settings"}); });
}

Result<std::vector<Captured>> ApiConfigurations::added_to(Result<std::vector<Captured>> steps, DeviceId device) const {
  if (!items_.contains(device)) return steps;
  auto items = items_.at(device);
  if (items && steps) std::ranges::move(*steps, std::back_inserter(*items));
  return items;
}

std::vector<std::string> api_commands_of(const Edit& edit, const RollbackPlan* rollback) {
  std::vector<std::string> commands;
  for (const Setting& each : edit.settings) {
    const Setting* planned = rollback == nullptr ? nullptr : rollback->plan.find(each.name);
    if (edit.state == EditState::changing) {
      commands.push_back(each.command);
    } else if (planned == nullptr || planned->is_due()) {
      commands.insert(commands.begin(), each.undo);
    }
  }
  return commands;
}

void queue_prepare(Fleet& fleet, const Device& device, Candidate candidate, Result<std::string>& name) {
  name = std::string();
  if (candidate.commands.empty()) return;
  queue_api_work<std::string>(
      fleet, device,
      [commit = commit_of(device), candidate = std::move(candidate)](SwitchApi& api) {
        return commit->prepare(api, candidate);
      },
      name);
}

void queue_commit_step(Fleet& fleet, const Device& device, CommitStep step, Candidate candidate,
                       Result<AttemptAnswer>& answer) {
  // A candidate without a name was never made, so the switch has nothing to do.
  if (candidate.name.empty()) {
    answer = AttemptAnswer{step == &ConfirmedCommit::settle    ? AttemptState::taken_back
                           : step == &ConfirmedCommit::confirm ? AttemptState::confirmed
                                                               : AttemptState::pending};
    return;
  }
  queue_api_work<AttemptAnswer>(
      fleet, device,
      [commit = commit_of(device), step, candidate = std::move(candidate)](SwitchApi& api) {
        return (commit->*step)(api, candidate);
      },
      answer);
}

}  // namespace starctl::configure
