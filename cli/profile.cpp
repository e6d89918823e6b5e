#include <unistd.h>

#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "core/os/files.h"
#include "playbooks/profile/capture_profile.h"
#include "reports/json.h"

namespace starctl {
namespace {

struct CaptureFlags {
  std::vector<std::string> hosts;
  std::string inventory;
  std::string name = "site";
  std::string file;
  bool local = false;
  AccessFlags access;
  BmcFlags bmc;
  OutputFlags output;
};

Result<Inventory> inventory_of(const CaptureFlags& flags) {
  if (flags.local) return inventory_of_this_machine();
  Device host{flags.hosts.front()};
  if (!flags.inventory.empty()) {
    const auto whole = required_inventory(flags.inventory);
    if (!whole) return whole;
    const auto id = whole->find_device(host.name);
    if (!id || !(*whole)[*id].is_host() || !(*whole)[*id].has_login())
      return Error{fmt::format("the inventory has no host '{}' to log in to{}", host.name,
                               did_you_mean(host.name, whole->device_names()))};
    host = (*whole)[*id];
    host.profile.clear();
  }
  Inventory inventory;
  inventory.name = host.name;
  inventory.add_device(host);
  return inventory;
}

Result<RunPlan> capture_plan_for(const CaptureFlags& flags) {
  if (flags.hosts.size() != (flags.local ? 0 : 1)) return Error{"profile capture takes one host, or --local"};
  if (!flags.file.empty() && access(flags.file.c_str(), F_OK) == 0)
    return Error{flags.file + " exists, and is not overwritten"};
  auto inventory = inventory_of(flags);
  if (!inventory) return inventory.error();
  auto playbook =
      parse_playbook("capture", "{version: 1, stages: [{run: login}, {run: checks, skip: [gpu.processes, gpu.dcgm]}]}");
  return make_run_plan({.local = flags.local}, std::move(*inventory), std::move(*playbook), {{"", default_limits()}});
}

// A profile from a broken or unread host would make its fault the rule.
bool is_unfit(const CompletedRun& run) {
  const DeviceFacts& facts = run.facts.devices.front();
  return run.result.overall == Overall::fail || !facts.gpus || !facts.pci || !facts.rdma || !facts.topology;
}

Result<Exit> capture(const CaptureFlags& flags) {
  const auto plan = capture_plan_for(flags);
  if (!plan) return plan.error();
  const auto bmc = flags.bmc.access();
  auto options = bmc ? flags.access.pool_options(flags.output) : bmc.error();
  if (!options) return options.error();
  Pool pool(std::move(*options));
  if (const auto checked = check_pool(pool, flags.local); !checked) return checked.error();
  RunWriter writer = RunWriter::discarding();
  ProgressDisplay progress(flags.output);
  const CompletedRun run = run_playbook(*plan, pool, {.bmc = *bmc}, writer, progress);
  if (is_unfit(run)) {
    print_error("starctl",
                {"no profile was written: the host has a fault, or could not be read", "Mend it, or capture another."});
    return print(run.result, flags.output);
  }
  const CapturedProfile profile = profile_from_run(*plan, run.facts, flags.name);
  for (const auto& line : profile.left_open) print_error("starctl", {"left open, " + line});
  if (const auto written = flags.file.empty() ? Done{} : write_file(flags.file, profile.yaml, IfExists::refuse);
      !written)
    return written.error();
  if (flags.output.json) return print(profile_as_json(flags.name, profile.yaml), Exit::passed);
  return print(flags.file.empty() ? profile.yaml : "", Exit::passed);
}

void add_capture(CommandLine& parent) {
  CommandLine command = parent.command("capture", "Write a profile from a known-good host",
                                       "starctl profile capture gpu01 -i cluster.yaml -o profiles/site.yaml");
  const auto flags = std::make_shared<CaptureFlags>();
  command.words("HOST", flags->hosts, "As SSH knows it");
  command.flag("--local", flags->local, "This machine, in place of HOST");
  add_inventory_flag(command, flags->inventory);
  command.option("--name", "NAME", flags->name, "Shown in findings (default site)");
  command.option("-o,--output", "FILE", flags->file, "In place of standard output");
  flags->access.add_to(command, true);
  flags->bmc.add_to(command);
  flags->output.add_to(command);
  command.on_run([flags] { return capture(*flags); });
}

void add_show(CommandLine& parent) {
  struct Flags {
    std::vector<std::string> names;
    OutputFlags output;
  };
  CommandLine command =
      parent.command("show", "Print a profile with all that it inherits", "starctl profile show hgx-h100");
  const auto flags = std::make_shared<Flags>();
  command.words("NAME|FILE", flags->names, "Without one, the limits of hosts that name no profile");
  flags->output.add_to(command);
  command.on_run([flags]() -> Result<Exit> {
    if (flags->names.size() > 1) return Error{"profile show takes one profile"};
    const auto profile = load_profile(flags->names.empty() ? "" : flags->names.front(), "", read_input_file);
    if (!profile) return profile.error();
    const std::string yaml = write_profile(*profile);
    return print(flags->output.json ? profile_as_json(profile->name, yaml) : yaml, Exit::passed);
  });
}

}  // namespace

void add_profile(CommandLine& program) {
  CommandLine command =
      program.command("profile", "Work with the limits that hosts are held to", "starctl profile capture gpu01");
  add_capture(command);
  add_show(command);
}

}  // namespace starctl
