#include "playbooks/report/reporting.h"

#include <filesystem>
#include <memory>
#include <set>

#include "core/dates.h"
#include "core/escape.h"
#include "core/os/files.h"
#include "devices/slurm/slurm_job.h"
#include "devices/transport/crypto.h"
#include "diagnose/job/job_reading.h"
#include "playbooks/judge/judge.h"
#include "playbooks/playbook.h"
#include "playbooks/report/assets.h"
#include "playbooks/report/effort.h"
#include "playbooks/report/seal.h"
#include "playbooks/report/terms_file.h"
#include "playbooks/run_directory.h"
#include "reports/documents/sections.h"
#include "reports/merge/acceptance.h"
#include "reports/merge/merger.h"
#include "reports/merge/redaction.h"
#include "reports/page/page.h"

namespace starctl {
namespace {

void add_profile_limits(const Profile& profile, bool applies_load, std::vector<Limit>& limits) {
  // The hash distinguishes two profiles that have the same name.
  limits.push_back(
      {"Profile", profile.name.empty()
                      ? "none, so hosts are compared with each other"
                      : fmt::format("{} ({})", profile.name, to_hex(sha256(write_profile(profile))).substr(0, 8))});
  const auto& load = profile.load;
  if (applies_load && load.min_link_share && load.min_fleet_share)
    limits.push_back({fmt::format("Bandwidth{}", profile.name.empty() ? "" : ", " + profile.name),
                      fmt::format("at least {} of the link speed and {} of the fleet's median",
                                  to_string(*load.min_link_share), to_string(*load.min_fleet_share))});
}

// The caller fills in the hashes.
RunSummary summary_of(const RunPlan& plan, const RunResult& result) {
  const Manifest& manifest = plan.manifest;
  RunSummary summary{.dir = result.dir,
                     .command = manifest.command,
                     .playbook = plan.playbook.name,
                     .starctl_version = manifest.starctl_version,
                     .started = parse_time(manifest.started).value_or(std::chrono::sys_seconds()),
                     .selection = manifest.selection,
                     .overall = result.overall,
                     .is_repeat = !manifest.repeats.empty(),
                     .skipped_stages = manifest.skipped_stages};
  summary.is_validation = manifest.purpose.is_validation;
  if (manifest.offline) return summary;
  const bool applies_load =
      std::ranges::any_of(plan.playbook.stages, [](const Stage& stage) { return stage.traits().applies_load; });
  std::set<std::string> used;
  for (const DeviceId host : plan.scope.hosts()) used.insert(plan.inventory[host].profile);
  for (const auto& reference : used) {
    const Profile& profile = plan.profiles.at(reference);
    add_profile_limits(profile, applies_load, summary.limits);
    summary.all_limits +=
        fmt::format("# {}\n{}", profile.name.empty() ? "no profile" : profile.name, write_profile(profile));
  }
  for (const Stage& stage : plan.playbook.stages) {
    std::ranges::move(stage.type->limits(stage.settings), std::back_inserter(summary.limits));
    if (const auto settings = write_stage_settings(stage); !settings.empty())
      summary.all_limits += fmt::format("# stage {}\n{}", stage.name, settings);
  }
  return summary;
}

std::chrono::sys_seconds time_of_writing() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

RunReport finished_report(RunMerger& merger, const std::vector<Waiver>& waivers, const Inventory& inventory) {
  RunReport report = std::move(merger).finish([&](std::vector<Finding>& findings) {
    apply_waivers(waivers, inventory, std::chrono::floor<std::chrono::days>(time_of_writing()), findings);
  });
  report.starctl_version = STARCTL_VERSION;
  return report;
}

// The terms and waivers are each read once, so that their hashes are of the text that was applied.
struct Agreement {
  std::string terms{kBuiltInTerms};
  std::optional<std::string> waivers{};

  AgreementHashes hashes() const { return {to_hex(sha256(terms)), waivers ? to_hex(sha256(*waivers)) : ""}; }
};

Result<Agreement> read_agreement(const ReportRequest& request) {
  Agreement agreement;
  if (!request.terms.empty()) {
    auto text = read_input_file(request.terms);
    if (!text) return text.error();
    agreement.terms = std::move(*text);
  }
  if (!request.waivers.empty()) {
    auto text = read_input_file(request.waivers);
    if (!text) return text.error();
    agreement.waivers = std::move(*text);
  }
  return agreement;
}

// A waiver may name a site's own check that only some of the runs have.
Result<std::vector<Waiver>> waivers_for(const ReportRequest& request, const Agreement& agreement) {
  if (!agreement.waivers) return std::vector<Waiver>();
  auto ids = check_ids();
  auto dirs = request.runs;
  if (!request.compared_with.empty()) dirs.push_back(request.compared_with);
  for (const auto& dir : dirs) {
    const auto playbook = load_playbook(fmt::format("{}/{}", dir, kPlaybookFile), PlaybookOrigin::run);
    if (!playbook) continue;  // a diagnosis of logs has none, and reading the run reports any other cause
    for (const auto& site : playbook->site_checks) ids.push_back(site->command().id);
  }
  return parse_waiver_file(request.waivers, *agreement.waivers, ids);
}

Outcome write_or_remove(const std::string& file, std::string_view content) {
  auto written = write_file(file, content, IfExists::replace);
  if (!written) unlink(file.c_str());
  return written;
}

struct RunToRead {
  bool has_valid_date = true;  // misdated runs sort as the oldest
  std::string started;
  std::filesystem::file_time_type made;  // of the manifest; orders runs that started in the same second
  bool is_compared_with = false;
  std::string dir;
  auto operator<=>(const RunToRead&) const = default;
};

struct RunsToRead {
  std::set<RunToRead, std::greater<>> newest_first;
  std::set<RunToRead, std::greater<>> beside;  // diagnoses of logs or recorded probes, which have no stages to merge
};

// A run is misdated if a wrong clock gave it a start time in the future. After that time has passed, two signs remain.
// Its files are older than its start time. They are also older than the files of a run with an earlier start time. Both
// signs are required, because copying runs can cause one of them but not both.
bool is_misdated(const RunToRead& run, const std::vector<RunToRead>& all) {
  constexpr std::chrono::minutes kAllowedClockSkew{1};
  constexpr std::chrono::seconds kFileTimeResolution{2};
  const auto started = parse_time(run.started).value_or(std::chrono::sys_seconds());
  if (started > std::chrono::system_clock::now() + kAllowedClockSkew) return true;
  return started > std::chrono::file_clock::to_sys(run.made) + kFileTimeResolution &&
         std::ranges::any_of(
             all, [&](const RunToRead& other) { return other.started < run.started && other.made > run.made; });
}

Result<RunsToRead> runs_to_read(const ReportRequest& request) {
  namespace fs = std::filesystem;
  RunsToRead to_read;
  std::set<fs::path> seen;
  std::vector<RunToRead> all;
  std::vector<bool> is_offline;
  auto dirs = request.runs;
  if (!request.compared_with.empty()) dirs.push_back(request.compared_with);
  for (std::size_t i = 0; i < dirs.size(); ++i) {
    const auto manifest = read_manifest(dirs[i]);
    if (!manifest) return manifest.error();
    std::error_code ignored;
    const bool is_compared_with = i == request.runs.size();
    if (!is_compared_with && !seen.insert(fs::canonical(dirs[i], ignored)).second) continue;
    is_offline.push_back(manifest->offline && !is_compared_with);
    const auto made = fs::last_write_time(fs::path(dirs[i]) / kManifestFile, ignored);
    all.push_back({.started = manifest->started, .made = made, .is_compared_with = is_compared_with, .dir = dirs[i]});
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].has_valid_date = !is_misdated(all[i], all);
    if (all[i].is_compared_with && !all[i].has_valid_date)
      return Error{
          fmt::format("--compare: {} is dated in the future, so it is not known to be the older run", all[i].dir)};
    (is_offline[i] ? to_read.beside : to_read.newest_first).insert(all[i]);
  }
  if (request.runs.empty())
    return Error{"a run directory is needed", "Each run prints its directory on its last line."};
  if (to_read.newest_first.size() == (request.compared_with.empty() ? 0U : 1U))
    to_read.newest_first.insert(to_read.beside.extract(to_read.beside.begin()));
  if (to_read.newest_first.begin()->is_compared_with)
    return Error{fmt::format("--compare: {} is not older than the newest run", request.compared_with)};
  return to_read;
}

void note_private_words(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result, PrivateWords& words) {
  for (const Difference& each : result.cabling.value_or(CablingDiff{}).differences)
    words.hosts.insert(each.observed ? each.observed->device : "");
  words.add(plan.inventory);
  for (const Waiver& waiver : plan.playbook.waivers) words.hosts.insert(waiver.devices.begin(), waiver.devices.end());
  for (const auto& [reference, profile] : plan.profiles) {
    if (std::ranges::count(built_in_profiles(), profile.name, &Profile::name) == 0) words.others.insert(profile.name);
  }
  for (const DeviceFacts& device : facts.devices) {
    for (const auto& [interface, heard] : device.heard) words.others.insert(heard ? heard->system : "");
    for (const auto& [read_kind, table] : device.readings) {
      words.others.insert(table.or_empty().hostname);
      for (const LinkPort& port : table.or_empty().ports) {
        for (const Neighbour& neighbour : port.neighbours) words.others.insert(neighbour.system);
      }
    }
  }
  if (facts.job.empty()) return;
  if (facts.job.slurm) {
    if (const auto slurm = read_slurm_job(*facts.job.slurm)) words.others.insert(slurm->name);
  }
  const JobReading job = read_job(facts.job, {}, {});
  words.hosts.insert(job.hosts.begin(), job.hosts.end());
  for (const JobLog& log : facts.job.logs) words.others.insert(log.path);
  for (const RasReport& report : facts.job.ras) words.others.insert(report.path);
  for (const HostSnapshot& snapshot : facts.job.snapshots) words.others.insert(snapshot.path);
  for (const FlightDump& dump : facts.job.dumps) words.others.insert(dump.path);
}

// A stored run without its facts, which are most of its size.
struct Rejudged {
  RunPlan plan;
  RunResult result;
  RunSummary summary{};
  RunDigest digest{};

  JudgedRun taken() {
    return {summary, plan.inventory, plan.scope, result, std::move(digest.assets), std::move(digest.effort)};
  }
};

Result<Rejudged> rejudge(const RunToRead& chosen, const std::vector<Waiver>& waivers, PrivateWords* words) {
  const std::string& dir = chosen.dir;
  const SealCheck seal = check_seal(dir);
  auto stored = read_run(dir);
  if (!stored) return stored.error();
  std::ranges::copy(waivers, std::back_inserter(stored->plan.playbook.waivers));
  auto result = judge_stored(stored->plan, stored->facts);
  const auto hashes = result ? hashes_of(dir) : result.error();
  if (!hashes) return hashes.error();
  result->dir = dir;
  if (words != nullptr) note_private_words(stored->plan, stored->facts, *result, *words);
  Rejudged run{std::move(stored->plan), std::move(*result)};
  run.summary = summary_of(run.plan, run.result);
  run.summary.hashes = *hashes;
  run.summary.integrity = seal.integrity;
  run.summary.is_misdated = !chosen.has_valid_date;
  run.digest = digest_for_report(run.plan, stored->facts, run.result);
  return run;
}

}  // namespace

RunDigest digest_for_report(const RunPlan& plan, const ClusterFacts& facts, const RunResult& result) {
  return {assets_in(plan, facts), effort_of(plan, facts, result)};
}

Outcome finish_run_dir(const RunPlan& plan, const RunResult& result, RunDigest digest, std::string_view result_json) {
  const Outcome stored = write_or_remove(fmt::format("{}/{}", result.dir, kResultFile), result_json);
  const Outcome sealed = stored ? seal_run(result.dir) : stored;
  const auto hashes = sealed ? hashes_of(result.dir) : sealed.error();
  if (!hashes) return hashes.error();
  RunSummary summary = summary_of(plan, result);
  summary.hashes = *hashes;
  summary.integrity = Integrity::intact;
  RunMerger merger(plan.inventory, built_in_terms(plan.inventory), time_of_writing());
  merger.add(
      {std::move(summary), plan.inventory, plan.scope, result, std::move(digest.assets), std::move(digest.effort)},
      false);
  RunReport report = finished_report(merger, plan.playbook.waivers, plan.inventory);
  report.hashes = hashes_of_report(*hashes, Agreement().hashes(), headline_of(report));
  return write_or_remove(fmt::format("{}/{}", result.dir, kReportFile), with_checksum(report_as_html(report)));
}

Result<RunReport> report_stored_runs(const ReportRequest& request) {
  const auto to_read = runs_to_read(request);
  if (!to_read) return to_read.error();
  const auto agreement = read_agreement(request);
  const auto waivers = agreement ? waivers_for(request, *agreement) : agreement.error();
  if (!waivers) return waivers.error();
  const auto& runs = to_read->newest_first;
  std::unique_ptr<RunMerger> merger;
  std::vector<Waiver> newest_waivers;
  PrivateWords words;
  PrivateWords* const noted = request.redacts ? &words : nullptr;
  for (const RunToRead& each : runs) {
    auto run = rejudge(each, *waivers, noted);
    if (!run) return run.error();
    const Inventory& inventory = run->plan.inventory;
    if (!merger) {
      auto terms =
          request.terms.empty() ? built_in_terms(inventory) : parse_terms(request.terms, agreement->terms, inventory);
      if (!terms) return terms.error();
      merger = std::make_unique<RunMerger>(inventory, std::move(*terms), time_of_writing());
      newest_waivers = run->plan.playbook.waivers;
    }
    if (inventory.name != merger->inventory().name)
      return Error{fmt::format("{} is a run on cluster '{}', but {} is on '{}'", each.dir, inventory.name,
                               runs.begin()->dir, merger->inventory().name),
                   "All runs in a report must be on the same cluster."};
    if (each.is_compared_with) {
      merger->compare_with(run->taken());
    } else {
      merger->add(run->taken(), &each != &*runs.rbegin());
    }
  }
  RunReport report = finished_report(*merger, newest_waivers, merger->inventory());
  auto all = report.runs;
  for (const RunToRead& each : to_read->beside) {
    const auto run = rejudge(each, {}, noted);
    if (!run) return run.error();
    add_offline_diagnosis(run->summary, run->result, report);
    all.push_back(run->summary);
  }
  report.hashes = hashes_of_report(hashes_over(all), agreement->hashes(), headline_of(report));
  if (request.redacts) redact_report(words, report);
  return report;
}

Result<Verification> verify_reports(const ReportRequest& request) {
  std::vector<std::string> dirs;
  std::vector<std::string> reports;
  std::error_code ignored;
  std::ranges::partition_copy(request.runs, std::back_inserter(reports), std::back_inserter(dirs),
                              [&](const auto& path) { return std::filesystem::is_regular_file(path, ignored); });
  if (dirs.empty() && !reports.empty()) dirs = {std::filesystem::absolute(reports.front(), ignored).parent_path()};
  if (dirs.empty()) return Error{"a run directory is needed", "Add a report's file to check it against its runs."};
  if (reports.empty() && (!request.terms.empty() || !request.waivers.empty()))
    return Error{"--verify compares --terms and --waivers with a report, so it needs the report's file"};
  const auto agreement = read_agreement(request);
  if (!agreement) return agreement.error();
  AgreementHashes agreed = agreement->hashes();
  if (request.terms.empty()) agreed.terms.clear();
  return verify_runs(dirs, reports, agreed);
}

}  // namespace starctl
