#include "playbooks/report/reporting.h"

#include <filesystem>
#include <memory>
#include <set>

#include "core/dates.h"
#include "core/os/files.h"
#include "devices/slurm/slurm_job.h"
#include "diagnose/job/job_reading.h"
#include "playbooks/judge/judge.h"
#include "playbooks/report/assets.h"
#include "playbooks/report/run_summary.h"
#include "playbooks/report/seal.h"
#include "playbooks/run_folder.h"
#include "playbooks/waiver_file.h"
#include "reports/merge/acceptance.h"
#include "reports/merge/merger.h"
#include "reports/merge/redaction.h"
#include "reports/page/page.h"

namespace starctl {
namespace {

RunReport dated(RunMerger& merger) {
  RunReport report = std::move(merger).finish();
  report.written = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  report.starctl_version = STARCTL_VERSION;
  report.hashes = hashes_over(report.runs);
  return report;
}

Outcome write_or_remove(const std::string& file, std::string_view content) {
  auto written = write_file(file, content, IfExists::replace);
  if (!written) unlink(file.c_str());
  return written;
}

struct RunToRead {
  bool has_a_true_date = true;  // the others come last
  std::string started;
  std::filesystem::file_time_type made;  // two runs may start within one second
  bool is_compared_with = false;
  std::string folder;
  auto operator<=>(const RunToRead&) const = default;
};

struct RunsToRead {
  std::set<RunToRead, std::greater<>> newest_first;
  std::set<RunToRead, std::greater<>> beside;  // diagnoses of logs or recorded probes, which have no stages to merge
};

// A run that claims to have started after now is misdated. Once that time has come, its files still show it: they are
// older than it claims, and older than those of a run that it claims to follow. Copying alone does not do both.
bool is_misdated(const RunToRead& run, const std::vector<RunToRead>& all) {
  constexpr std::chrono::minutes kClocksDiffer{1};
  constexpr std::chrono::seconds kFileTimesRound{2};
  const auto started = parse_time(run.started).value_or(std::chrono::sys_seconds());
  if (started > std::chrono::system_clock::now() + kClocksDiffer) return true;
  return started > std::chrono::file_clock::to_sys(run.made) + kFileTimesRound &&
         std::ranges::any_of(
             all, [&](const RunToRead& other) { return other.started < run.started && other.made > run.made; });
}

Result<RunsToRead> readings_for(const ReportRequest& request) {
  namespace fs = std::filesystem;
  RunsToRead readings;
  std::set<fs::path> seen;
  std::vector<RunToRead> all;
  std::vector<bool> stands_beside;
  auto folders = request.runs;
  if (!request.compared_with.empty()) folders.push_back(request.compared_with);
  for (std::size_t i = 0; i < folders.size(); ++i) {
    const auto manifest = read_manifest(folders[i]);
    if (!manifest) return manifest.error();
    std::error_code ignored;
    const bool is_compared_with = i == request.runs.size();
    if (!is_compared_with && !seen.insert(fs::canonical(folders[i], ignored)).second) continue;
    stands_beside.push_back(manifest->offline && !is_compared_with);
    all.push_back({true, manifest->started, fs::last_write_time(fs::path(folders[i]) / kManifestFile, ignored),
                   is_compared_with, folders[i]});
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].has_a_true_date = !is_misdated(all[i], all);
    if (all[i].is_compared_with && !all[i].has_a_true_date)
      return Error{
          fmt::format("--compare: {} is dated in the future, so it is not known to be the older run", all[i].folder)};
    (stands_beside[i] ? readings.beside : readings.newest_first).insert(all[i]);
  }
  if (request.runs.empty()) return Error{"a run folder is needed", "Each run prints its folder on its last line."};
  if (readings.newest_first.size() == (request.compared_with.empty() ? 0U : 1U))
    readings.newest_first.insert(readings.beside.extract(readings.beside.begin()));
  if (readings.newest_first.begin()->is_compared_with)
    return Error{fmt::format("--compare: {} is not older than the newest run", request.compared_with)};
  return readings;
}

void note_private_words(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result, PrivateWords& words) {
  for (const Difference& each : result.cabling.value_or(CablingDiff{}).differences)
    words.hosts.insert(each.observed ? each.observed->device : "");
  words.add(plan.inventory);
  for (const Waiver& waiver : plan.playbook.waivers) words.hosts.insert(waiver.devices.begin(), waiver.devices.end());
  for (const auto& [reference, profile] : plan.profiles)
    words.others.insert(profile.name.starts_with("hgx-") ? "" : profile.name);
  for (const DeviceFacts& device : facts.devices) {
    for (const auto& [interface, heard] : device.heard) words.others.insert(heard ? heard->system : "");
    for (const auto& [look, table] : device.looks) {
      words.others.insert(table.or_empty().hostname);
      for (const LinkPort& port : table.or_empty().ports) {
        for (const Neighbour& neighbour : port.neighbours) words.others.insert(neighbour.system);
      }
    }
  }
  if (facts.job.empty()) return;
  if (const auto slurm = facts.job.slurm ? read_slurm_job(*facts.job.slurm) : Error{}) words.others.insert(slurm->name);
  const JobReading job = read_job(facts.job, {}, {});
  words.hosts.insert(job.hosts.begin(), job.hosts.end());
  for (const JobLog& log : facts.job.logs) words.others.insert(log.path);
  for (const FlightDump& dump : facts.job.dumps) words.others.insert(dump.path);
}

// A stored run without its facts, which are most of its size.
struct Rejudged {
  RunPlan plan;
  RunResult result;
  RunSummary summary{};
  std::vector<Asset> assets{};

  JudgedRun taken() { return {summary, plan.inventory, plan.scope, result, std::move(assets)}; }
};

Result<Rejudged> rejudge(const RunToRead& chosen, const std::string& waivers, PrivateWords* words) {
  const std::string& folder = chosen.folder;
  const SealCheck seal = check_seal(folder);
  auto stored = read_run(folder);
  if (!stored) return stored.error();
  if (const auto added = add_waivers(waivers, stored->plan.playbook); !added) return added.error();
  auto result = judge_stored(stored->plan, stored->facts);
  const auto hashes = result ? hashes_of(folder) : result.error();
  if (!hashes) return hashes.error();
  result->folder = folder;
  if (words != nullptr) note_private_words(stored->plan, stored->facts, *result, *words);
  Rejudged run{std::move(stored->plan), std::move(*result)};
  run.summary = summary_of(run.plan, run.result);
  run.summary.hashes = *hashes;
  run.summary.integrity = seal.integrity;
  run.summary.is_misdated = !chosen.has_a_true_date;
  run.assets = assets_in(run.plan, stored->facts);
  return run;
}

}  // namespace

Outcome finish_run_folder(const RunPlan& plan, const RunResult& result, std::vector<Asset> assets,
                          std::string_view result_json) {
  const Outcome stored = write_or_remove(fmt::format("{}/{}", result.folder, kResultFile), result_json);
  const Outcome sealed = stored ? seal_run(result.folder) : stored;
  const auto hashes = sealed ? hashes_of(result.folder) : sealed.error();
  if (!hashes) return hashes.error();
  RunSummary summary = summary_of(plan, result);
  summary.hashes = *hashes;
  summary.integrity = Integrity::intact;
  RunMerger merger(plan.inventory);
  merger.add({std::move(summary), plan.inventory, plan.scope, result, std::move(assets)}, false);
  return write_or_remove(fmt::format("{}/{}", result.folder, kReportFile), report_as_html(dated(merger)));
}

Result<RunReport> report_stored_runs(const ReportRequest& request) {
  const auto readings = readings_for(request);
  if (!readings) return readings.error();
  const auto& runs = readings->newest_first;
  std::unique_ptr<RunMerger> merger;
  std::string cluster;
  PrivateWords words;
  for (const RunToRead& each : runs) {
    auto run = rejudge(each, request.waivers, request.redacts ? &words : nullptr);
    if (!run) return run.error();
    const Inventory& inventory = run->plan.inventory;
    if (!merger) cluster = inventory.name;
    if (inventory.name != cluster)
      return Error{fmt::format("{} is a run on '{}', and {} on '{}'", each.folder, inventory.name, runs.begin()->folder,
                               cluster),
                   "A report is of one cluster."};
    if (!merger) merger = std::make_unique<RunMerger>(inventory);
    if (each.is_compared_with) {
      merger->compare_with(run->taken());
    } else {
      merger->add(run->taken(), &each != &*runs.rbegin());
    }
  }
  RunReport report = dated(*merger);
  auto all = report.runs;
  for (const RunToRead& each : readings->beside) {
    const auto run = rejudge(each, "", request.redacts ? &words : nullptr);
    if (!run) return run.error();
    add_beside(run->summary, run->result, report);
    all.push_back(run->summary);
  }
  report.hashes = hashes_over(all);
  if (request.redacts) redact_report(words, report);
  return report;
}

}  // namespace starctl
