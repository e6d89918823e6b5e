#include "reports/merge/acceptance.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "reports/documents/customer_text.h"
#include "reports/documents/sections.h"
#include "reports/merge/judged_run.h"

namespace starctl {
namespace {

constexpr std::size_t kMostChecksNamed = 4;

// Returns a text such as "3 findings on 2 devices (PCIe link, BMC fans)", if any finding has that status.
std::optional<std::string> summarise_findings(const RunReport& report, Status status) {
  std::size_t count = 0;
  std::set<std::string_view> devices;
  std::set<std::string> checks;
  for (const Finding& finding : report.findings) {
    if (finding.status != status) continue;
    ++count;
    devices.insert(finding.device);
    checks.insert(finding.check);
  }
  std::vector<std::string> topics;
  std::ranges::transform(checks, std::back_inserter(topics), topic_of);
  if (count == 0) return std::nullopt;
  return fmt::format("{} on {} ({})", counted(count, "finding"), counted(devices.size(), "device"),
                     first_few(topics, kMostChecksNamed));
}

std::string acceptance_sentence(const RunReport& report, std::size_t waived) {
  StatusCounts counts;
  for (const Finding& finding : report.findings) counts.add(finding.status);
  const std::string passed = counted(counts[Status::pass], "check") + " passed";
  const std::size_t warnings = counts[Status::warn] - waived;
  const std::string more = warnings > 0 ? ", with " + counted(warnings, "warning") : "";
  if (waived > 0)
    return fmt::format("The terms are met, except for {}. {}{}.", counted(waived, "waived finding"), passed, more);
  return fmt::format("Every term is met. {}{}{}.", warnings > 0 ? "" : "All ", passed, more);
}

std::optional<std::string> why_untrusted(const RunSummary& run) {
  if (run.integrity == Integrity::altered)
    return fmt::format("The run of {} was changed after it ended: its hashes do not match.", utc_text(run.started));
  if (!run.is_misdated) return std::nullopt;
  return fmt::format(
      "The run of {} is dated in the future, so the order of the runs is unknown. Correct the clock and repeat that "
      "run.",
      utc_text(run.started));
}

std::vector<std::string> incomplete_reasons(const RunReport& report) {
  std::vector<std::string> reasons;
  if (const auto errors = summarise_findings(report, Status::error))
    reasons.push_back(fmt::format("Could not be determined: {}.", *errors));
  std::vector<std::string> unmet;
  for (const TermResult& term : report.term_results) {
    if (term.state == TermState::not_met) unmet.push_back(term.title);
  }
  if (!unmet.empty())
    reasons.push_back(fmt::format("{} of {} not met: {}.", unmet.size(), counted(report.term_results.size(), "term"),
                                  first_few(unmet, kMostChecksNamed)));
  const auto has_expired = [&](const Finding& finding) {
    return finding.waived && is_expired(*finding.waived, report);
  };
  if (const auto expired = std::ranges::count_if(report.findings, has_expired); expired > 0)
    reasons.push_back(fmt::format("The waiver of {} has expired since the test.",
                                  counted(static_cast<std::size_t>(expired), "finding")));
  const auto& runs = report.runs;
  const auto lacks_original = [&](const RunSummary& repeat) {
    return repeat.is_repeat && std::ranges::none_of(runs, [&](const RunSummary& run) {
             return !run.is_repeat && run.playbook == repeat.playbook && run.started <= repeat.started;
           });
  };
  if (std::ranges::any_of(runs, lacks_original))
    reasons.emplace_back("A run repeats only what failed in an earlier run. Add that earlier run to the report.");
  for (const RunSummary& run : runs) {
    if (auto doubt = why_untrusted(run)) reasons.push_back(std::move(*doubt));
  }
  return reasons;
}

// Returns notes for those who sign the report. They do not affect the result.
std::vector<std::string> caveats(const RunReport& report) {
  std::vector<std::string> notes;
  if (std::ranges::count(report.runs, Integrity::unsealed, &RunSummary::integrity) > 0)
    notes.emplace_back("A run has no list of hashes, so changes to its files cannot be detected.");
  if (report.retired_findings > 0)
    notes.push_back(fmt::format("Ignored: {} on parts that are no longer in the plan.",
                                counted(report.retired_findings, "failure or error", "failures or errors")));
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
    notes.push_back(fmt::format("The runs used different limits: {}.", first_few(differing, kMostChecksNamed)));
  if (report.comparison && report.comparison->old.integrity == Integrity::altered)
    notes.emplace_back("The run that this report is compared with was changed after it ended.");
  std::size_t largest = 0;
  for (const BusCurve& curve : report.figures.curves) largest = std::max(largest, curve.hosts);
  const auto hosts = static_cast<std::size_t>(std::ranges::count_if(
      report.inventory.devices(), [](const Device& each) { return each.is_host() && each.has_login(); }));
  if (largest > 0 && largest < hosts)
    notes.push_back(
        fmt::format("The largest collective ran on {} of {}.", with_separators(largest), counted(hosts, "host")));
  return notes;
}

}  // namespace

void decide_acceptance(RunReport& report) {
  auto objections = incomplete_reasons(report);
  const Overall newest = report.runs.front().overall;
  if (report.verdict) {
    const auto doubt = why_untrusted(report.runs.front());
    report.overall = doubt && newest == Overall::pass ? Overall::incomplete : newest;
    report.reasons = {report.verdict->summary};
    if (doubt) report.reasons.push_back(*doubt);
    return;
  }
  const auto failed = summarise_findings(report, Status::fail);
  const bool has_checked_something = std::ranges::any_of(report.findings, [](const Finding& each) {
    return each.spec->needs != Needs::whole_run && (each.status == Status::pass || each.status == Status::warn);
  });
  if (!has_checked_something) objections.emplace_back("Nothing was measured.");
  if (report.runs.size() == 1 && newest == Overall::refused) objections.emplace_back("A safety check refused a test.");
  const auto waived = static_cast<std::size_t>(
      std::ranges::count_if(report.findings, [](const Finding& each) { return each.waived.has_value(); }));
  if (failed) {
    report.overall = Overall::fail;
    report.acceptance = Acceptance::rejected;
    report.reasons = {fmt::format("Failed: {}.", *failed)};
  } else if (objections.empty()) {
    report.overall = Overall::pass;
    report.acceptance = waived > 0 ? Acceptance::conditional : Acceptance::accepted;
    report.reasons = {acceptance_sentence(report, waived)};
  } else {
    report.overall = Overall::incomplete;
    report.acceptance = Acceptance::incomplete;
  }
  for (const auto& more : {objections, caveats(report)})
    report.reasons.insert(report.reasons.end(), more.begin(), more.end());
}

void add_offline_diagnosis(const RunSummary& run, const RunResult& diagnosis, RunReport& report) {
  const bool is_altered = run.integrity == Integrity::altered;
  const Overall own =
      why_untrusted(run) && diagnosis.overall == Overall::pass ? Overall::incomplete : diagnosis.overall;
  const std::string reason =
      fmt::format("A diagnosis of logs or recorded probes ({}{}{}) found: {}", run.dir,
                  is_altered ? ", changed after it ended" : "", run.is_misdated ? ", which is dated in the future" : "",
                  diagnosis.verdict.value_or(Verdict{}).summary);
  if (own == Overall::pass) return report.reasons.push_back(reason);
  if (report.acceptance != Acceptance::rejected) report.acceptance = Acceptance::incomplete;
  if (report.overall == Overall::pass && !report.verdict) report.reasons.front() = "The other runs passed.";
  report.reasons.insert(report.reasons.begin() + 1, reason);
  if (report.overall != Overall::fail) report.overall = own;
}

}  // namespace starctl
