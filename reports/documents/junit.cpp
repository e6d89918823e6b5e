
#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

// The XML is written as text, because a tree of a million test cases would take gigabytes.
struct TestSuite {
  std::string cases;
  StatusCounts counts{};

  void add(const Finding& finding, std::string_view name) {
    counts.add(finding.status);
    const std::string observed = markup_text(finding.observed);
    std::string body;
    if (finding.status == Status::skip) body = fmt::format(R"(<skipped message="{}"/>)", observed);
    if (finding.status == Status::warn)
      body = fmt::format("<system-out>{}: {}</system-out>",
                         finding.waived ? markup_text("waived (" + finding.waived->reason + ")") : "warning", observed);
    if (finding.status >= Status::error)
      body = fmt::format(R"(<{0} message="{1}">expected: {2}&#10;remedy: {3}</{0}>)",
                         finding.status == Status::fail ? "failure" : "error", observed, markup_text(finding.expected),
                         markup_text(finding.remedy));
    cases += fmt::format(R"(    <testcase classname="{}" name="{}"{})", markup_text(finding.check), markup_text(name),
                         body.empty() ? "/>\n" : fmt::format(">{}</testcase>\n", body));
  }
};

std::string junit_counts(const StatusCounts& counts) {
  const std::size_t tests =
      counts[Status::pass] + counts[Status::skip] + counts[Status::warn] + counts[Status::error] + counts[Status::fail];
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, counts[Status::fail],
                     counts[Status::error], counts[Status::skip]);
}

}  // namespace

std::string report_as_junit(const RunReport& report) {
  std::map<std::string, TestSuite> suites;
  StatusCounts all;
  const auto add = [&](const Finding& finding, const std::string& name) {
    suites[finding.check].add(finding, name);
    all.add(finding.status);
  };
  for (const Finding& finding : report.findings) add(finding, location_of(finding));
  // No finding covers a job's diagnosis or a term that is not met. An extra test case keeps them from passing in CI.
  const bool is_shown = std::ranges::any_of(
      report.findings, [&](const Finding& each) { return each.status == status_for(report.overall); });
  if (report.verdict || !is_shown ||
      std::ranges::count(report.term_results, TermState::not_met, &TermResult::state) > 0)
    add({.check = "report", .status = status_for(report.overall), .observed = join(report.reasons, " ")},
        headline_of(report));
  for (const Gap& gap : report.gaps) {
    if (gap.was_skipped)
      add({.check = "report", .status = Status::skip, .observed = "skipped with --skip"}, "stage " + gap.stage);
  }
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {} {} -->\n<testsuites name=\"{}\" {}>\n",
                  fingerprint_of(report.hashes), blank_checksum(), markup_text(title_of(report)), junit_counts(all));
  for (const auto& [name, suite] : suites)
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", markup_text(name),
                       junit_counts(suite.counts), suite.cases);
  return xml + "</testsuites>\n";
}

}  // namespace starctl
