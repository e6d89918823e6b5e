#include "cli/configure.h"

#include <filesystem>

#include "cli/commands.h"
#include "cli/progress_display.h"
#include "reports/configure_report.h"

namespace starctl {
namespace {

constexpr Millis kMinTimeToConfirm = std::chrono::seconds(3);

Result<configure::RolloutOptions> rollout_options(const ConfigureFlags& flags, ConfigureVerb verb) {
  configure::RolloutOptions options;
  const bool rolls_back = verb == ConfigureVerb::rollback;
  for (const auto& name : flags.overrides) {
    const auto guard = parse_enum<Guard>(name);
    if (!guard || (guard != Guard::jobs && !(rolls_back && guard == Guard::stale)))
      return Error{fmt::format("--override: only 'jobs'{} can be overridden here, not '{}'",
                               rolls_back ? " and 'stale'" : "", name)};
    options.overrides.insert(*guard);
  }
  const auto time = flags.revert_after.empty() ? options.revert_after : parse_duration(flags.revert_after);
  if (!time) return Error{"--revert-after: " + time.error().message};
  if (*time < kMinTimeToConfirm) return Error{"--revert-after: it must be at least " + to_string(kMinTimeToConfirm)};
  options.revert_after = *time;
  return options;
}

void add_verb(CommandLine command, ConfigureVerb verb) {
  const auto flags = std::make_shared<ConfigureFlags>();
  RunFlags& run = flags->run;
  add_inventory_flag(command, run.inventory);
  if (verb != ConfigureVerb::rollback) {
    command.option("--hosts", "SET", run.selection.hosts, "Only these hosts and switches");
    command.option("--racks", "SET", run.selection.racks, "Only the hosts in these racks");
    command.option("--plane", "NAME", run.selection.plane, "Only this plane's ports and switches, and no tuning");
  }
  if (verb == ConfigureVerb::plan) {
    command.option("-o,--output", "DIR", flags->files,
                   "Write each device's planned state as files into a new directory");
  } else {
    command.flag("--apply", run.apply, "Make the changes. Without this, only show them and run the safety checks");
    command.option("--assume-idle", "SET", run.assume_idle,
                   "Treat these hosts as idle if their jobs cannot be checked");
    flags->add_guards_to(command);
  }
  run.add_profile_to(command);
  add_state_dir_flag(command, run.state_dir);
  run.add_access_and_output_to(command);
  command.on_run([flags, verb] {
    const auto report = run_configure(*flags, verb);
    return report ? print(*report, flags->run.output) : report.error();
  });
}

}  // namespace

void ConfigureFlags::add_guards_to(CommandLine& command) {
  command.option("--override", "GUARD", overrides,
                 "jobs: continue while jobs run. stale: roll back unreadable settings. The journal records it");
  command.option("--revert-after", "TIME", revert_after,
                 "A device reverts a change that starctl has not confirmed within this time (default 3m)");
}

Result<ConfigureReport> run_configure(const ConfigureFlags& flags, ConfigureVerb verb,
                                      std::optional<SettingStep> bringup_until) {
  std::error_code error;
  if (!flags.files.empty() && !std::filesystem::is_empty(flags.files, error) && !error)
    return Error{fmt::format("-o: {} is not an empty directory", flags.files)};
  auto rollout = rollout_options(flags, verb);
  auto inventory = rollout ? required_inventory(flags.run.inventory) : rollout.error();
  auto devices =
      inventory ? devices_to_configure(*inventory, flags.run.selection, bringup_until.has_value()) : inventory.error();
  auto profiles = devices ? profiles_for(flags.run, *inventory) : devices.error();
  if (profiles && bringup_until) state_default_qos(*inventory);
  const auto plan =
      profiles ? settings_plan(manifest_for("configure", flags.run), std::move(*inventory), std::move(*profiles))
               : profiles.error();
  const auto run_options = plan ? run_options_for(flags.run) : plan.error();
  const auto pool_options = run_options ? flags.run.pool_options() : run_options.error();
  if (!pool_options) return pool_options.error();
  rollout->last_step = bringup_until.value_or(SettingStep::tuning);

  ProgressDisplay progress(flags.run.output);
  progress.start("configure");
  Session session(*plan, *pool_options, {}, [&](const Activity& activity) { progress.tick(activity); });
  if (const auto checked = check_pool(session.fleet.pool(), false); !checked) return checked.error();
  auto report = configure_cluster({.verb = verb,
                                   .devices = std::move(*devices),
                                   .only_plane = plan->inventory.find_plane(flags.run.selection.plane),
                                   .apply = flags.run.apply,
                                   .enables_ports = bringup_until == SettingStep::ports,
                                   .rollout = *rollout,
                                   .assumed_idle = run_options->assumed_idle,
                                   .journal_directory = flags.run.journal_dir(),
                                   .output_directory = flags.files},
                                  session, progress);
  progress.clear();
  return report;
}

Result<Exit> print(const ConfigureReport& report, const OutputFlags& output) {
  return print(output.json ? configure_as_json(report) : configure_as_text(report, output.style(STDOUT_FILENO)),
               exit_for(overall_of(report)));
}

void add_configure(CommandLine& program) {
  CommandLine command = program.command("configure", "Apply the inventory's settings to hosts and switches",
                                        "starctl configure plan -i cluster.yaml");
  add_verb(command.command("plan", "Show how the devices differ from the inventory",
                           "starctl configure plan -i cluster.yaml"),
           ConfigureVerb::plan);
  add_verb(command.command("apply", "Change the devices: a canary first, then in waves",
                           "starctl configure apply -i cluster.yaml --apply"),
           ConfigureVerb::apply);
  add_verb(command.command("rollback", "Undo the last apply", "starctl configure rollback -i cluster.yaml --apply"),
           ConfigureVerb::rollback);
}

}  // namespace starctl
