#include "reports/merge/acceptance.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "reports/documents/synopsis.h"
#include "reports/merge/judged_run.h"

namespace starctl {
namespace {

constexpr std::size_t kMostChecksNamed = 4;
constexpr std::size_t kMostHostsNamed = 8;

// "3 findings on 2 devices: gpu.xid, link.ber", or nothing.
std::string findings_that(const RunReport& report, Status status) {
  std::size_t count = 0;
  std::set<std::string_view> devices;
  std::set<std::string> checks;
  for (const Finding& finding : report.findings) {
    if (finding.status != status) continue;
    ++count;
    devices.insert(finding.device);
    checks.insert(finding.check);
  }
  return count == 0 ? ""
                    : fmt::format("{} on {} ({})", counted(count, "finding"), counted(devices.size(), "device"),
                                  first_few({checks.begin(), checks.end()}, kMostChecksNamed));
}

// Why the run cannot be taken at its word; empty if it can.
std::string doubt_about(const RunSummary& run) {
  if (run.integrity == Integrity::altered)
    return fmt::format("The run of {} was changed after it ended: its hashes do not match.", utc_text(run.started));
  if (run.is_misdated)
    return fmt::format(
        "The run of {} is dated in the future, so it is not known which runs came after it. Correct the clock, and "
        "repeat it.",
        utc_text(run.started));
  return "";
}

// Why the runs' own tests are unfinished.
std::vector<std::string> loose_ends(const RunReport& report) {
  std::vector<std::string> ends;
  if (const auto untold = findings_that(report, Status::error); !untold.empty())
    ends.push_back(fmt::format("Could not be told: {}.", untold));
  std::set<DeviceId> hosts;
  std::set<CableId> cables;
  for (const Gap& gap : report.gaps) {
    if (gap.was_skipped) continue;
    hosts.insert(gap.hosts.begin(), gap.hosts.end());
    cables.insert(gap.cables.begin(), gap.cables.end());
  }
  if (!hosts.empty() || !cables.empty())
    ends.push_back(fmt::format("Not tested in every stage: {}{}{}.", hosts.empty() ? "" : counted(hosts.size(), "host"),
                               hosts.empty() || cables.empty() ? "" : " and ",
                               cables.empty() ? "" : counted(cables.size(), "cable")));
  const auto& runs = report.runs;
  const auto lacks_its_first = [&](const RunSummary& repeat) {
    return repeat.is_repeat && std::ranges::none_of(runs, [&](const RunSummary& run) {
             return !run.is_repeat && run.playbook == repeat.playbook && run.started <= repeat.started;
           });
  };
  if (std::ranges::any_of(runs, lacks_its_first))
    ends.emplace_back("It repeats only what failed in an earlier run; report the two together.");
  for (const RunSummary& run : runs) {
    if (auto doubt = doubt_about(run); !doubt.empty()) ends.push_back(std::move(doubt));
  }
  return ends;
}

// Why tests that all passed are still no acceptance.
std::vector<std::string> shortfalls(const RunReport& report) {
  std::vector<std::string> reasons;
  if (report.hosts_without_acceptance > 0)
    reasons.push_back(fmt::format("No acceptance (a validation whose playbook requires profiles) held {} to a profile.",
                                  counted(report.hosts_without_acceptance, "host")));
  std::vector<std::string> skipped;
  for (const Gap& gap : report.gaps) {
    if (gap.was_skipped) skipped.push_back(gap.stage);
  }
  if (!skipped.empty()) reasons.push_back(fmt::format("Left out with --skip: {}.", join(skipped, ", ")));
  return reasons;
}

// What the signatories should know, whatever the result.
std::vector<std::string> caveats(const RunReport& report) {
  std::vector<std::string> notes;
  if (std::ranges::count(report.runs, Integrity::unsealed, &RunSummary::integrity) > 0)
    notes.emplace_back("A run has no list of hashes, so a change of its files would not show.");
  if (report.retired_findings > 0)
    notes.push_back(fmt::format("Dropped: {} to parts that have since left the plan.",
                                counted(report.retired_findings, "objection")));
  if (!report.replaced_hosts.empty())
    notes.push_back(fmt::format("Another serial number than in an older run, whose passes there do not count: {}.",
                                first_few(report.inventory.names_of(report.replaced_hosts), kMostHostsNamed)));
  std::set<std::string> unapplied;
  for (const Finding& finding : report.findings) {
    if (waits_for_apply(finding)) unapplied.insert(finding.check);
  }
  if (!unapplied.empty())
    notes.push_back(fmt::format("Not run, for lack of --apply: {}.",
                                first_few({unapplied.begin(), unapplied.end()}, kMostChecksNamed)));
  std::map<std::string_view, std::set<std::set<std::string_view>>> choices;
  for (const RunSummary& run : report.runs) {
    std::map<std::string_view, std::set<std::string_view>> values;
    for (const Limit& limit : run.limits) values[limit.name].insert(limit.value);
    for (const auto& [name, own] : values) choices[name].insert(own);
  }
  std::vector<std::string> differing;
  for (const auto& [name, own] : choices) {
    if (own.size() > 1) differing.emplace_back(name);
  }
  if (!differing.empty())
    notes.push_back(fmt::format("The runs' limits differ: {}.", first_few(differing, kMostChecksNamed)));
  if (report.comparison && report.comparison->old.integrity == Integrity::altered)
    notes.emplace_back("The run that it is compared with was changed after it ended.");
  std::size_t largest = 0;
  for (const BusCurve& curve : report.figures.curves) largest = std::max(largest, curve.hosts);
  const auto hosts = static_cast<std::size_t>(std::ranges::count_if(
      report.inventory.devices(), [](const Device& each) { return each.is_host() && each.has_login(); }));
  if (largest > 0 && largest < hosts)
    notes.push_back(
        fmt::format("The largest collective had {} of {}.", with_separators(largest), counted(hosts, "host")));
  return notes;
}

}  // namespace

void decide_acceptance(RunReport& report) {
  auto open = loose_ends(report);
  const Overall newest = report.runs.front().overall;
  if (report.verdict) {
    const std::string doubt = doubt_about(report.runs.front());
    report.overall = !doubt.empty() && newest == Overall::pass ? Overall::incomplete : newest;
    report.reasons = {report.verdict->summary};
    if (!doubt.empty()) report.reasons.push_back(doubt);
    return;
  }
  const auto failed = findings_that(report, Status::fail);
  const bool has_examined = std::ranges::any_of(report.findings, [](const Finding& each) {
    return each.spec->needs != Needs::whole_run && (each.status == Status::pass || each.status == Status::warn);
  });
  if (open.empty() && (!has_examined || (report.runs.size() == 1 && newest != Overall::pass && failed.empty())))
    open.emplace_back(newest == Overall::refused ? "A guard refused a test." : "Nothing was measured.");
  report.overall = open.empty() ? Overall::pass : Overall::incomplete;
  for (auto& reason : shortfalls(report)) open.push_back(std::move(reason));
  report.acceptance = open.empty() ? Acceptance::accepted : Acceptance::incomplete;
  if (!failed.empty()) {
    report.overall = Overall::fail;
    report.acceptance = Acceptance::rejected;
    report.reasons = {fmt::format("Failed: {}.", failed)};
  } else if (open.empty()) {
    report.reasons = {
        "No finding failed or was left untold, beyond those waived, and no host or cable missed a stage that ran."};
  } else if (report.overall == Overall::pass) {
    report.reasons = {"What was run passed."};
  }
  for (const auto& more : {open, caveats(report)})
    report.reasons.insert(report.reasons.end(), more.begin(), more.end());
}

void add_beside(const RunSummary& run, const RunResult& diagnosis, RunReport& report) {
  const bool is_altered = run.integrity == Integrity::altered;
  const Overall own =
      !doubt_about(run).empty() && diagnosis.overall == Overall::pass ? Overall::incomplete : diagnosis.overall;
  const std::string reason = fmt::format(
      "A diagnosis of logs or recorded probes, {}{}{}{}{}", run.folder,
      is_altered ? ", was changed after it ended" : "", run.is_misdated ? ", is dated in the future" : "",
      is_altered || run.is_misdated ? ", and says: " : ", says: ", diagnosis.verdict.value_or(Verdict{}).summary);
  if (own == Overall::pass) return report.reasons.push_back(reason);
  if (report.acceptance == Acceptance::accepted) report.acceptance = Acceptance::incomplete;
  if (report.overall == Overall::pass && !report.verdict) report.reasons.front() = "The other runs passed.";
  report.reasons.insert(report.reasons.begin() + 1, reason);
  if (report.overall != Overall::fail) report.overall = own;
}

}  // namespace starctl
