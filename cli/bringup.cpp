#include <filesystem>
#include <thread>

#include "cli/commands.h"
#include "cli/configure.h"
#include "cli/progress_display.h"
#include "cli/run_planning.h"
#include "cli/running.h"
#include "core/escape.h"
#include "core/os/files.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "playbooks/rerun/rerun.h"
#include "reports/change_report.h"

namespace starctl {
namespace {

constexpr Millis kTimeForNeighbours{45'000};  // most switches send LLDP every 30 s
constexpr Millis kBetweenLooks{2000};

class Bringup {
 public:
  explicit Bringup(const ConfigureFlags& flags) : flags_(flags), progress_(flags.run.output) {}

  Result<Exit> run() {
    progress_.announce("Step 1 of 4: the ports.");
    if (auto end = configure(SettingStep::ports)) return *end;
    progress_.announce("Step 2 of 4: the cabling.");
    auto cabling = check_cabling();
    if (!cabling) return cabling.error();
    if (cabling->result.overall != Overall::pass) return stop_at(*cabling);
    progress_.announce("Step 3 of 4: the other settings.");
    if (auto end = configure(SettingStep::tuning)) return *end;
    progress_.announce("Step 4 of 4: acceptance.");
    auto accepted = accept();
    if (!accepted) return accepted.error();
    return accepted->result.overall == Overall::pass ? print(*accepted, flags_.run.output) : stop_at(*accepted);
  }

 private:
  // Has a value where the bring-up ends here. What must be mended by hand is left for acceptance to judge.
  std::optional<Result<Exit>> configure(SettingStep until) {
    const auto report = configure_cluster(flags_, ConfigureVerb::apply, until);
    if (!report) return report.error();
    if (overall_of(report->end) != Overall::pass) return print(*report, flags_.run.output);
    has_changed_ = has_changed_ || report->end == ChangeEnd::done;
    progress_.announce(report->summary + (report->is_incomplete ? " `starctl configure plan` lists them." : ""));
    return std::nullopt;
  }

  // Ports that were just raised need time to link, and to hear their neighbours.
  Result<FinishedRun> check_cabling() {
    RunFlags flags = flags_.run;
    flags.playbook = "cabling";
    flags.out = flags.skip = flags.soak = "";
    const auto listen = parse_duration(flags.settings["listen"]);
    for (const auto deadline = Clock::now() + (listen ? *listen : kTimeForNeighbours);;
         std::this_thread::sleep_for(kBetweenLooks)) {
      auto run = result_of("validate", "", flags);
      if (!run || run->result.overall == Overall::pass || !has_changed_ || Clock::now() > deadline ||
          run->result.stages.back().end != StageEnd::finished)
        return run;
      std::error_code ignored;
      std::filesystem::remove_all(run->result.folder, ignored);
    }
  }

  static bool is_of(const StoredRun& stored, const Inventory& inventory, const Profiles& profiles) {
    return write_cluster_file(stored.plan.inventory) == write_cluster_file(inventory) &&
           write_cable_sheet(stored.plan.inventory) == write_cable_sheet(inventory) &&
           write_profiles(stored.plan.profiles) == write_profiles(profiles);
  }

  // The bookmark holds the flags that chose what to test, and the last acceptance run.
  Result<FinishedRun> accept() {
    RunFlags flags = flags_.run;
    flags.playbook = "acceptance";
    flags.apply = flags_.full;
    auto inventory = required_inventory(flags.inventory);
    const auto profiles = inventory ? profiles_for(flags, *inventory) : inventory.error();
    if (!profiles) return profiles.error();
    const std::string bookmark =
        fmt::format("{}/journal/{}.bringup", flags.journal_folder(), file_name_for(inventory->name));
    const Selection& chosen = flags.selection;
    std::string asked = join(
        {chosen.hosts, chosen.racks, chosen.plane, flags.skip, flags.soak, flags.apply ? "full" : "", flags.container},
        "|");
    for (const auto& [key, value] : flags.settings) asked += value.empty() ? "" : fmt::format("|{}={}", key, value);
    asked = percent_encode(asked) + "\n";
    std::error_code ignored;
    if (flags.out.empty()) flags.out = default_run_folder(flags.state_folder, manifest_for("validate", flags));
    const auto kept = read_file(bookmark, Bytes{1 << 20});
    if (kept && kept->starts_with(asked) && !has_changed_) {
      const std::string last = kept->substr(asked.size());
      if (const auto stored = read_run(last);
          stored && is_of(*stored, *inventory, *profiles) && what_failed(*stored).is_needed) {
        progress_.announce(fmt::format("Only what did not pass in {} is repeated.", last));
        flags.rerun = last;
        flags.playbook = flags.skip = flags.soak = "";
        flags.selection = {};
      }
    }
    std::filesystem::remove(bookmark, ignored);
    if (const auto marked =
            write_file(bookmark, asked + std::filesystem::absolute(flags.out, ignored).string(), IfExists::refuse);
        !marked)
      return marked.error();
    return result_of("validate", "", flags);
  }

  Result<Exit> stop_at(FinishedRun& run) {
    auto status = print(run, flags_.run.output);
    progress_.announce("After the repair, the same command goes on from here.");
    return status;
  }

  const ConfigureFlags& flags_;
  ProgressDisplay progress_;
  bool has_changed_ = false;
};

}  // namespace

Result<Exit> bring_up(const ConfigureFlags& flags) {
  if (!flags.run.from.empty() || !flags.run.rerun.empty() || flags.run.local)
    return Error{"bringup takes no --from, --rerun-failed or --local"};
  // A mistake in the last step's flags must not come after the first has changed the cluster.
  RunFlags last = flags.run;
  last.playbook = "acceptance";
  if (const auto plan = plan_for("validate", "", last); !plan) return plan.error();
  if (flags.run.apply) return Bringup(flags).run();
  const auto report = configure_cluster(flags, ConfigureVerb::apply, SettingStep::tuning);
  return report ? print(*report, flags.run.output) : report.error();
}

void add_bringup(CommandLine& program) {
  CommandLine command =
      program.command("bringup", "Raise the ports, check the cabling, configure the rest, and run acceptance",
                      "starctl bringup -i cluster.yaml --apply");
  const auto flags = std::make_shared<ConfigureFlags>();
  command.flag("--full", flags->full, "Also acceptance's disruptive steps: the bit error test and the soak");
  flags->add_guards_to(command);
  flags->run.add_to(command, "");
  command.on_run([flags] { return bring_up(*flags); });
}

}  // namespace starctl
