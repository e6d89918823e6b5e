#include "playbooks/bringup/bringup.h"

#include <filesystem>
#include <thread>

#include "core/escape.h"
#include "core/os/files.h"
#include "inventory/cable_sheet.h"
#include "inventory/writer.h"
#include "playbooks/rerun/rerun.h"
#include "reports/change_report.h"

namespace starctl {

namespace {

constexpr Millis kDefaultLldpTimeout{45'000};  // most switches send LLDP every 30 s
constexpr Millis kCablingRetryInterval{2000};

bool has_same_cluster(const RunPlan& a, const RunPlan& b) {
  return write_cluster_file(a.inventory) == write_cluster_file(b.inventory) &&
         write_cable_sheet(a.inventory) == write_cable_sheet(b.inventory) &&
         write_profiles(a.profiles) == write_profiles(b.profiles);
}

struct Bringup {
  const BringupSteps& steps;
  const BringupOptions& options;
  Progress& progress;
  bool has_changed = false;

  // Returns a value if the bring-up ends here. A setting that starctl cannot fix does not end it: acceptance checks it.
  std::optional<Result<BringupEnd>> configure(SettingStep until) {
    auto report = steps.configure(until);
    if (!report) return report.error();
    if (overall_of(report->end) != Overall::pass) return BringupEnd(std::move(*report));
    has_changed = has_changed || report->end == ChangeEnd::done;
    progress.announce(report->summary + (report->is_incomplete ? " `starctl configure plan` lists them." : ""));
    return std::nullopt;
  }

  // Ports that were just brought up need time to get a link and to receive LLDP, so a failed check is repeated.
  Result<RunResult> check_cabling() const {
    const auto deadline = Clock::now() + options.lldp_timeout.value_or(kDefaultLldpTimeout);
    for (;; std::this_thread::sleep_for(kCablingRetryInterval)) {
      auto run = steps.check_cabling();
      if (!run || run->overall == Overall::pass || !has_changed || Clock::now() > deadline ||
          run->stages.back().end != StageEnd::finished)
        return run;
      std::error_code ignored;
      std::filesystem::remove_all(run->dir, ignored);
    }
  }

  // The bookmark file contains the test choices on its first line, and then the directory of the last acceptance run.
  // If nothing has changed since that run, only its failures are repeated.
  Result<RunResult> accept(const RunPlan& plan) const {
    const auto bookmark =
        fmt::format("{}/journal/{}.bringup", options.journal_directory, file_name_for(plan.inventory.name));
    const std::string choices = percent_encode(options.test_choices) + "\n";
    std::optional<std::string> earlier_run;
    if (const auto text = read_file(bookmark, Bytes{1 << 20}); text && text->starts_with(choices) && !has_changed) {
      const std::string last = text->substr(choices.size());
      if (const auto stored = read_run(last);
          stored && has_same_cluster(stored->plan, plan) && parts_to_rerun(*stored).is_needed) {
        progress.announce(fmt::format("Repeating only what did not pass in {}.", last));
        earlier_run = last;
      }
    }
    const std::string directory = steps.new_run_directory();
    std::error_code ignored;
    std::filesystem::remove(bookmark, ignored);
    const auto written =
        write_file(bookmark, choices + std::filesystem::absolute(directory, ignored).string(), IfExists::refuse);
    return written ? steps.accept(directory, earlier_run) : written.error();
  }
};

}  // namespace

Result<BringupEnd> run_bringup(const BringupSteps& steps, const RunPlan& acceptance, const BringupOptions& options,
                               Progress& progress) {
  Bringup bringup{steps, options, progress};
  progress.announce("Step 1 of 4: bringing the ports up.");
  if (auto end = bringup.configure(SettingStep::ports)) return *end;
  progress.announce("Step 2 of 4: checking the cabling.");
  auto cabling = bringup.check_cabling();
  if (!cabling) return cabling.error();
  if (cabling->overall != Overall::pass) {
    // A report of the user's runs must see the check that ended the bring-up.
    const auto directory = options.out.empty() ? cabling->dir : copy_run(cabling->dir, options.out);
    if (!directory) return directory.error();
    cabling->dir = *directory;
    return BringupEnd(std::move(*cabling));
  }
  progress.announce("Step 3 of 4: applying the other settings.");
  if (auto end = bringup.configure(SettingStep::tuning)) return *end;
  progress.announce("Step 4 of 4: running acceptance.");
  auto accepted = bringup.accept(acceptance);
  if (!accepted) return accepted.error();
  return BringupEnd(std::move(*accepted));
}

}  // namespace starctl
