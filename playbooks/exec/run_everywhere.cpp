#include "playbooks/exec/run_everywhere.h"

#include "core/escape.h"
#include "core/host_set.h"

namespace starctl {
namespace {

Result<std::vector<Target>> exec_targets(const RunRequest& request, Progress& progress) {
  std::vector<Target> targets;
  if (request.inventory.empty()) {
    if (request.selection.hosts.empty() || !request.selection.racks.empty())
      return Error{"exec needs --hosts SET, or an inventory (-i FILE) for all its hosts or --racks"};
    const auto names = expand_host_set(request.selection.hosts);
    if (!names) return Error{"--hosts: " + names.error().message};
    for (const auto& name : *names) targets.push_back({name});
    return targets;
  }
  const auto inventory = required_inventory(request.inventory);
  const auto devices = inventory ? select_devices(*inventory, request.selection) : inventory.error();
  if (!devices) return devices.error();
  std::vector<std::string> skipped;
  for (const DeviceId id : *devices) {
    const Device& device = (*inventory)[id];
    if (device.has_login()) targets.push_back(target_for(device));
    if (!device.has_login()) skipped.push_back(device.name);
  }
  if (targets.empty()) return Error{"every selected device is only planned, or has no login"};
  if (!skipped.empty())
    progress.warn({"skipped, because they are only planned or have no login: " + fold_host_set(skipped)});
  return targets;
}

}  // namespace

Command as_root(Command command) {
  constexpr std::string_view kThroughSudo = R"sh(
[ "$(id -u)" != 0 ] || exec "$@" 7<&- 8>&-
if command -v sudo >/dev/null && ! sudo -n sh -c : 2>/dev/null && command -v ask_password >/dev/null && ask_password; then
  printf '%s\n' "$password" | sudo -S -p '' -- "$@"
  exit
fi
exec sudo -n -- "$@"
)sh";
  // The command reads from /dev/null, so it never sees a password that sudo did not consume.
  command.input = fmt::format("set -- sh -c {}{}", shell_quote("exec </dev/null; " + command.line), kThroughSudo);
  command.line = "sh";
  return command;
}

Result<FoldedResults> run_everywhere(const Command& command, const RunRequest& request, Progress& progress) {
  const auto selected = exec_targets(request, progress);
  const auto options = selected ? request.pool_options() : selected.error();
  if (!options) return options.error();
  Pool pool(*options);
  if (const auto checked = pool.check_ssh_configuration(); !checked) return checked.error();
  const std::vector<Target>& targets = *selected;
  FoldedResults results;
  std::vector<bool> finished(targets.size());
  Activity activity{"running", 0, targets.size()};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    pool.run(targets[i], command, [&, i](CommandResult result) {
      finished[i] = true;
      ++activity.done;
      results[std::move(result)].push_back(targets[i].name);
    });
  }
  pool.wait([&] { progress.tick(activity); });
  const CommandResult interrupted{.failure = Error{"interrupted before it finished", "", ErrorKind::cancelled}};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!finished[i]) results[interrupted].push_back(targets[i].name);
  }
  return results;
}

Overall overall_of(const FoldedResults& results) {
  Overall overall = Overall::pass;
  for (const auto& [result, names] : results) {
    if (!result.failure && result.exit_status != 0) return Overall::fail;
    if (result.failure) overall = Overall::incomplete;
  }
  return overall;
}

}  // namespace starctl
