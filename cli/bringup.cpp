#include "playbooks/bringup/bringup.h"

#include "cli/commands.h"
#include "cli/configure.h"
#include "cli/progress_display.h"
#include "playbooks/run_directory.h"

namespace starctl {
namespace {

Result<RunResult> run_validate(const RunFlags& flags) {
  auto run = result_of("validate", "", flags);
  if (!run) return run.error();
  return std::move(run->result);
}

BringupSteps bringup_steps(const ConfigureFlags& flags) {
  const auto check_cabling = [&] {
    RunFlags run = flags.run;
    run.playbook = "cabling";
    run.out = run.skip = run.soak = "";
    return run_validate(run);
  };
  const auto new_run_directory = [&] { return flags.run.run_directory(manifest_for("validate", flags.run)); };
  const auto accept = [&](const std::string& directory, const std::optional<std::string>& earlier_run) {
    RunFlags run = flags.run;
    run.playbook = "acceptance";
    run.apply = flags.full;
    run.out = directory;
    if (earlier_run) {
      run.rerun = *earlier_run;
      run.playbook = run.skip = run.soak = "";
      run.selection = {};
    }
    return run_validate(run);
  };
  return {[&](SettingStep until) { return run_configure(flags, ConfigureVerb::apply, until); }, check_cabling,
          new_run_directory, accept};
}

BringupOptions bringup_options(const RunFlags& run, bool full) {
  const Selection& chosen = run.selection;
  BringupOptions options{
      run.journal_dir(),
      join({chosen.hosts, chosen.racks, chosen.plane, run.skip, run.soak, full ? "full" : "", run.container}, "|")};
  options.out = run.out;
  for (const auto& [key, value] : run.settings) {
    if (!value.empty()) options.test_choices += fmt::format("|{}={}", key, value);
    if (const auto time = parse_duration(value); time && key == "listen") options.lldp_timeout = *time;
  }
  return options;
}

}  // namespace

Result<Exit> bring_up(const ConfigureFlags& flags) {
  if (!flags.run.from.empty() || !flags.run.rerun.empty() || flags.run.local)
    return Error{"bringup cannot be used with --from, --rerun-failed or --local"};
  // The last step's flags are checked before the first step changes the cluster.
  RunFlags acceptance_flags = flags.run;
  acceptance_flags.playbook = "acceptance";
  const auto acceptance = plan_for("validate", "", acceptance_flags);
  if (!acceptance) return acceptance.error();
  if (!flags.run.apply) {
    const auto report = run_configure(flags, ConfigureVerb::apply, SettingStep::tuning);
    return report ? print(*report, flags.run.output) : report.error();
  }
  if (const auto unused = flags.run.out.empty() ? Done{} : check_has_no_run(flags.run.out); !unused)
    return unused.error();
  ProgressDisplay progress(flags.run.output);
  const auto end = run_bringup(bringup_steps(flags), *acceptance, bringup_options(flags.run, flags.full), progress);
  if (!end) return end.error();
  auto status = std::visit([&](const auto& result) { return print(result, flags.run.output); }, *end);
  if (const auto* run = std::get_if<RunResult>(&*end); run != nullptr && run->overall != Overall::pass)
    progress.announce(fmt::format("After the repair, run the same command again{}. It continues from this step.",
                                  flags.run.out.empty() ? "" : ", with a new --out"));
  return status;
}

void add_bringup(CommandLine& program) {
  CommandLine command =
      program.command("bringup", "Bring ports up, check the cabling, apply the other settings, and run acceptance",
                      "starctl bringup -i cluster.yaml --apply");
  const auto flags = std::make_shared<ConfigureFlags>();
  command.flag("--full", flags->full, "Include the disruptive acceptance stages: the bit error test and the soak");
  flags->add_guards_to(command);
  flags->run.add_to(command, "");
  flags->run.purpose = kValidation;
  command.on_run([flags] { return bring_up(*flags); });
}

}  // namespace starctl
