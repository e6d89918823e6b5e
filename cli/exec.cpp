#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "core/host_set.h"
#include "playbooks/exec/run_everywhere.h"
#include "reports/json.h"
#include "reports/text.h"

namespace starctl {
namespace {

struct ExecFlags {
  std::string inventory;
  Selection selection;
  bool sudo = false;
  std::string max_output = "1M";
  std::vector<std::string> words;
  AccessFlags access;
  OutputFlags output;
};

Result<std::vector<Target>> targets_of(const ExecFlags& flags) {
  std::vector<Target> targets;
  if (flags.inventory.empty()) {
    if (flags.selection.hosts.empty() || !flags.selection.racks.empty())
      return Error{"exec needs --hosts SET, or an inventory (-i FILE) for all its hosts or --racks"};
    const auto names = expand_host_set(flags.selection.hosts);
    if (!names) return Error{"--hosts: " + names.error().message};
    for (const auto& name : *names) targets.push_back({name});
    return targets;
  }
  const auto inventory = required_inventory(flags.inventory);
  const auto devices = inventory ? select_devices(*inventory, flags.selection) : inventory.error();
  if (!devices) return devices.error();
  std::vector<std::string> passed_over;
  for (const DeviceId id : *devices) {
    const Device& device = (*inventory)[id];
    if (device.has_login()) targets.push_back(target_for(device));
    if (!device.has_login()) passed_over.push_back(device.name);
  }
  if (targets.empty()) return Error{"every chosen device is planned, or has no login"};
  if (!passed_over.empty())
    print_error("starctl", {"left out, as planned or without a login: " + fold_host_set(passed_over)});
  return targets;
}

Result<Exit> exec(const ExecFlags& flags) {
  if (flags.words.empty()) return Error{"exec needs a command", "Put it last, after --."};
  const auto max_output = parse_bytes(flags.max_output);
  if (!max_output) return Error{"--max-output: " + max_output.error().message};
  const auto targets = targets_of(flags);
  if (!targets) return targets.error();
  const auto options = flags.access.pool_options(flags.output);
  if (!options) return options.error();
  Pool pool(*options);
  if (const auto checked = pool.check_ssh_configuration(); !checked) return checked.error();

  const Command plain{join(flags.words, " "), "", *max_output};
  ProgressDisplay progress(flags.output);
  progress.start("exec");
  const FoldedResults results = run_everywhere(pool, *targets, flags.sudo ? as_root(plain) : plain,
                                               [&](const Activity& activity) { progress.tick(activity); });
  progress.clear();
  const Overall overall = overall_of(results);
  return print(flags.output.json ? commands_as_json(results, overall)
                                 : commands_as_text(results, flags.output.style(STDOUT_FILENO)),
               exit_for(overall));
}

}  // namespace

void add_exec(CommandLine& program) {
  CommandLine command = program.command("exec", "Run a command on many hosts, with equal outputs folded",
                                        "starctl exec --hosts 'gpu[01-16]' -- uname -r");
  const auto flags = std::make_shared<ExecFlags>();
  command.words("COMMAND", flags->words, "After --. Its words are joined and handed to the remote shell, as by ssh");
  command.option("--hosts", "SET", flags->selection.hosts, "Where to run it, such as gpu[001-064,070]");
  add_inventory_flag(command, flags->inventory);
  command.option("--racks", "SET", flags->selection.racks, "Only the inventory's hosts in these racks");
  command.flag("--sudo", flags->sudo, "Run it as root");
  command.option("--max-output", "SIZE", flags->max_output,
                 "Stop a host's command after this much output (default 1M)");
  flags->access.add_to(command, false);
  flags->output.add_to(command);
  command.on_run([flags] { return exec(*flags); });
}

}  // namespace starctl
