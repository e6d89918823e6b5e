#include <fmt/format.h>

#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/synopsis.h"

namespace starctl {
namespace {

// Written as text, since a tree of a million cases would take gigabytes.
struct TestSuite {
  std::string cases;
  StageTally tally{};

  void add(const Finding& finding, std::string_view name) {
    ++tally.counts.at(static_cast<std::size_t>(finding.status));
    const std::string said = markup_text(finding.observed);
    std::string body;
    if (finding.status == Status::skip) body = fmt::format(R"(<skipped message="{}"/>)", said);
    if (finding.status == Status::warn)
      body = fmt::format("<system-out>{}: {}</system-out>",
                         finding.waived ? markup_text("waived (" + finding.waived->reason + ")") : "warning", said);
    if (finding.status >= Status::error)
      body = fmt::format(R"(<{0} message="{1}">expected: {2}&#10;remedy: {3}</{0}>)",
                         finding.status == Status::fail ? "failure" : "error", said, markup_text(finding.expected),
                         markup_text(finding.remedy));
    cases += fmt::format(R"(    <testcase classname="{}" name="{}"{})", markup_text(finding.check), markup_text(name),
                         body.empty() ? "/>\n" : fmt::format(">{}</testcase>\n", body));
  }
};

std::string junit_counts(const StageTally& tally) {
  std::size_t tests = 0;
  for (const std::size_t count : tally.counts) tests += count;
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, tally[Status::fail],
                     tally[Status::error], tally[Status::skip]);
}

}  // namespace

std::string report_as_junit(const RunReport& report) {
  std::map<std::string, TestSuite> suites;
  for (const Finding& finding : report.findings) suites[finding.check].add(finding, location_of(finding));
  // A verdict on a job, or a host that no run reached, is in no finding, and must not leave a pipeline green.
  const bool is_shown = std::ranges::any_of(
      report.findings, [&](const Finding& each) { return each.status == status_for(report.overall); });
  if (report.verdict || !is_shown || (report.overall != Overall::pass && !report.gaps.empty()))
    suites["report"].add(
        {.check = "report", .status = status_for(report.overall), .observed = join(report.reasons, " ")},
        headline_of(report));
  for (const Gap& gap : report.gaps) {
    if (gap.was_skipped)
      suites["report"].add({.check = "report", .status = Status::skip, .observed = "left out with --skip"},
                           "stage " + gap.stage);
  }
  StageTally all;
  for (const auto& [name, suite] : suites)
    std::transform(all.counts.begin(), all.counts.end(), suite.tally.counts.begin(), all.counts.begin(), std::plus());
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {} -->\n<testsuites name=\"{}\" {}>\n",
                  fingerprint_of(report.hashes), markup_text(title_of(report)), junit_counts(all));
  for (const auto& [name, suite] : suites)
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", markup_text(name), junit_counts(suite.tally),
                       suite.cases);
  return xml + "</testsuites>\n";
}

}  // namespace starctl
