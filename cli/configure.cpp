#include "cli/configure.h"

#include <filesystem>

#include "cli/commands.h"
#include "cli/progress_display.h"
#include "cli/run_planning.h"
#include "configure/boot_files.h"
#include "core/escape.h"
#include "core/os/files.h"
#include "isolate/executor.h"
#include "playbooks/bringup/cluster_surveyor.h"
#include "reports/configure_report.h"

namespace starctl {
namespace {

constexpr Millis kLeastTimeToConfirm = std::chrono::seconds(3);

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
  if (*time < kLeastTimeToConfirm)
    return Error{"--revert-after: it must be at least " + to_string(kLeastTimeToConfirm)};
  options.revert_after = *time;
  return options;
}

Result<std::vector<DeviceId>> devices_to_configure(const Inventory& inventory, const Selection& selection,
                                                   bool with_their_switches) {
  const bool is_named = !with_their_switches && !(selection.hosts.empty() && selection.racks.empty());
  const auto scope = Scope::of(inventory, is_named ? Selection{.plane = selection.plane} : selection);
  if (!scope) return scope.error();
  auto devices = is_named ? select_devices(inventory, selection) : scope->devices();
  if (devices) std::erase_if(*devices, [&](DeviceId id) { return !inventory[id].has_login(); });
  if (devices && devices->empty()) return Error{"none of those devices has a login"};
  return devices;
}

Outcome write_site_files(const std::string& folder, const Inventory& inventory, ConfigureReport& report) {
  std::size_t written = 0;
  for (const DevicePlan& plan : report.devices) {
    const std::string own = fmt::format("{}/{}", folder, file_name_for(plan.name));
    for (const auto& [file, text] : configure::site_files(inventory[plan.device], plan)) {
      std::error_code ignored;
      std::filesystem::create_directories(own, ignored);
      if (const auto done = write_file(fmt::format("{}/{}", own, file), text, IfExists::refuse); !done) return done;
      ++written;
    }
  }
  report.notes.push_back(fmt::format("Wrote {} under {}.", counted(written, "file"), folder));
  return Done{};
}

struct Request {
  const ConfigureFlags& flags;
  ConfigureVerb verb;
  std::vector<DeviceId> devices;
  configure::RolloutOptions rollout;
  RunOptions run;
  bool raises_ports = false;
};

Result<ConfigureReport> serve(const Request& request, Session& session, Progress& progress) {
  const RunFlags& flags = request.flags.run;
  const Inventory& inventory = session.plan.inventory;
  const std::string state = flags.journal_folder();
  std::optional<Executor> executor;
  if (flags.apply) {
    auto journal = Journal::open(state, inventory.name, kPatienceForAnotherOperator);
    if (!journal) return journal.error();
    executor.emplace(session.fleet, inventory, std::move(*journal));
    for (const auto& [target, why] : executor->undo_all()) progress.announce(why.message);
  }
  const auto isolations = executor ? executor->journal().isolations() : Journal::peek(state, inventory.name);
  if (!isolations) return isolations.error();
  // A rollback raises no port, and must read the isolated ones too.
  configure::Intent intent(
      inventory, session.plan.profiles,
      request.verb == ConfigureVerb::rollback ? std::set<CableId>() : isolated_cables(inventory, *isolations));
  intent.only_plane = inventory.find_plane(flags.selection.plane);
  intent.raises_ports = request.raises_ports;
  ClusterSurveyor surveyor(session, intent, request.run, progress);
  if (request.verb == ConfigureVerb::plan) return plan_settings(surveyor, request.devices, request.rollout.last_step);

  auto rollouts = executor ? executor->journal().rollouts() : Journal::peek_rollouts(state, inventory.name);
  if (!rollouts) return rollouts.error();
  configure::Configurer configurer(session.fleet, inventory, surveyor, executor ? &executor->journal() : nullptr,
                                   request.rollout);
  auto report = request.verb == ConfigureVerb::apply ? configurer.apply(request.devices, std::move(*rollouts))
                                                     : configurer.roll_back(std::move(*rollouts));
  if (report && !flags.apply && report->end == ChangeEnd::planned) report->summary += " Add --apply to do it.";
  return report;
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
    command.option("-o,--output", "DIR", flags->files, "Write each device's planned state as files, into a new folder");
  } else {
    command.flag("--apply", run.apply, "Do it; without this it only shows the changes, and asks the guards");
    command.option("--assume-idle", "SET", run.assume_idle, "Hosts that cannot show that they run no job");
    flags->add_guards_to(command);
  }
  add_state_folder_flag(command, run.state_folder);
  run.access.add_to(command, true);
  run.output.add_to(command);
  command.on_run([flags, verb] {
    const auto report = configure_cluster(*flags, verb);
    return report ? print(*report, flags->run.output) : report.error();
  });
}

}  // namespace

void ConfigureFlags::add_guards_to(CommandLine& command) {
  command.option(
      "--override", "GUARD", overrides,
      "jobs: go ahead though jobs are running. stale: roll back settings that cannot be read. It is recorded");
  command.option("--revert-after", "TIME", revert_after,
                 "A device undoes a change that is not confirmed by then (default 3m)");
}

Result<ConfigureReport> configure_cluster(const ConfigureFlags& flags, ConfigureVerb verb,
                                          std::optional<SettingStep> bringup_until) {
  std::error_code error;
  if (!flags.files.empty() && !std::filesystem::is_empty(flags.files, error) && !error)
    return Error{fmt::format("-o: {} is not an empty folder", flags.files)};
  auto rollout = rollout_options(flags, verb);
  auto inventory = rollout ? required_inventory(flags.run.inventory) : rollout.error();
  auto devices =
      inventory ? devices_to_configure(*inventory, flags.run.selection, bringup_until.has_value()) : inventory.error();
  auto profiles = devices ? profiles_for(flags.run, *inventory) : devices.error();
  const auto plan =
      profiles ? settings_plan(manifest_for("configure", flags.run), std::move(*inventory), std::move(*profiles))
               : profiles.error();
  const auto run_options = plan ? run_options_for(flags.run) : plan.error();
  const auto pool_options = run_options ? flags.run.access.pool_options(flags.run.output) : run_options.error();
  if (!pool_options) return pool_options.error();
  rollout->last_step = bringup_until.value_or(SettingStep::tuning);

  ProgressDisplay progress(flags.run.output);
  progress.start("configure");
  Session session(*plan, *pool_options, {}, [&](const Activity& activity) { progress.tick(activity); });
  if (const auto checked = check_pool(session.fleet.pool(), false); !checked) return checked.error();
  auto report = serve({flags, verb, std::move(*devices), *rollout, *run_options, bringup_until == SettingStep::ports},
                      session, progress);
  progress.clear();
  const auto written =
      report && !flags.files.empty() ? write_site_files(flags.files, plan->inventory, *report) : Done{};
  return written ? report : written.error();
}

Result<Exit> print(const ConfigureReport& report, const OutputFlags& output) {
  return print(output.json ? configure_as_json(report) : configure_as_text(report, output.style(STDOUT_FILENO)),
               exit_for(overall_of(report)));
}

void add_configure(CommandLine& program) {
  CommandLine command = program.command("configure", "Bring hosts and switches to the state that the inventory plans",
                                        "starctl configure plan -i cluster.yaml");
  add_verb(command.command("plan", "Show how they differ from it", "starctl configure plan -i cluster.yaml"),
           ConfigureVerb::plan);
  add_verb(command.command("apply", "Change them, a canary first and then in waves",
                           "starctl configure apply -i cluster.yaml --apply"),
           ConfigureVerb::apply);
  add_verb(command.command("rollback", "Undo the last apply", "starctl configure rollback -i cluster.yaml --apply"),
           ConfigureVerb::rollback);
}

}  // namespace starctl
