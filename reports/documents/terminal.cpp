#include "core/escape.h"
#include "reports/documents/customer_text.h"
#include "reports/documents/documents.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

constexpr std::size_t kMostLinesOnAScreen = 12;

std::vector<std::string> punch_lines(const RunReport& report) {
  std::vector<std::string> lines;
  for (const auto& [rack, finding, where, label, remedy] : punch_list(report))
    lines.push_back(fmt::format("{}{} {} {}: {} ({} old)", rack.empty() ? "" : rack + ": ",
                                uppercase(punch_status(finding)), finding.check, where, finding.observed,
                                age_text(report.age_of(finding.run))));
  return lines;
}

// A screen has no room for a column of requirements, so only a term that is short of its own shows it.
TextRows screen_term_rows(const RunReport& report) {
  TextRows rows;
  for (const TermResult& term : report.term_results) {
    const bool is_short = term.state == TermState::not_met;
    const std::string state(state_text(term.state));
    rows.push_back({term.state == TermState::met ? state : uppercase(state), term.title,
                    is_short ? fmt::format("{} (required: {})", term.measured, term.required) : term.measured});
  }
  return rows;
}

// The punch list has the open faults and conditions, with the ids that the operator needs.
std::vector<TitledLines> screen_sections(const RunReport& report, const TextStyle& style) {
  std::vector<TitledLines> sections = {omitted_section(report),
                                       repaired_section(report),
                                       {"Punch list", punch_lines(report)},
                                       completion_section(report)};
  if (style.verbose) std::ranges::move(exceptions_of(report), std::back_inserter(sections));
  return sections;
}

std::string match_text(const Verification::Document& report) {
  using enum Verification::Match;
  switch (report.match) {
    case whole:
      return fmt::format("its text is unchanged, and its hashes are those of the verdict {}", report.headline);
    case runs_only:
      return "an earlier release wrote it, so its hashes cover the runs but not its own text";
    case no_hashes:
      return "it has no hashes: it is a CSV list, or not a report";
    case other_runs:
      return "this report was made from other runs, or the runs have changed since";
    case other_terms:
      return "this report was made with other terms";
    case other_waivers:
      return "this report was made with other waivers";
    case edited:
      break;
  }
  return "this report was edited after it was written";
}

}  // namespace

std::string report_as_text(const RunReport& report, const TextStyle& style) {
  std::string text =
      fmt::format("{}  {}{}{}\n", style.as(headline_status(report), headline_of(report)),
                  printable(report.inventory.name), report.inventory.name.empty() ? "" : ": ", scope_text(report));
  for (const auto& reason : report.reasons) text += fmt::format("  {}\n", printable(reason));
  if (style.quiet) return text;
  if (!report.verdict)
    text += "\n" + aligned(screen_term_rows(report)) + (style.verbose ? "\n" + aligned(stage_rows(report)) : "");
  for (const auto& [title, lines] :
       report.verdict ? diagnosis_sections(*report.verdict) : screen_sections(report, style))
    text += titled_lines(title, lines, style, kMostLinesOnAScreen);
  if (!report.comparison) return text;
  text += fmt::format("\n{}\n", comparison_text(*report.comparison));
  for (const auto& [trend, title] :
       {std::pair(Trend::fixed, "Fixed"), {Trend::worse, "New or worse"}, {Trend::not_retested, "Not tested again"}}) {
    std::vector<std::string> lines;
    for (const FindingChange& change : report.comparison->changes) {
      if (change.trend == trend)
        lines.push_back(fmt::format("{} {}: {} ({})", change.finding.check, location_of(change.finding),
                                    change.finding.observed, trend_text(change)));
    }
    text += titled_lines(title, lines, style, kMostLinesOnAScreen);
  }
  return text;
}

std::string verification_as_text(const Verification& verification, const TextStyle& style) {
  std::string text;
  for (const auto& [dir, hashes, seal] : verification.runs) {
    const Status problem_status = seal.integrity == Integrity::altered ? Status::fail : Status::error;
    const Status status = seal.integrity == Integrity::intact ? Status::pass : problem_status;
    text += fmt::format("{}  {}\n", style.as(status, uppercase(name_of(seal.integrity))), printable(dir));
    for (const auto& problem : seal.problems) text += fmt::format("  {}\n", printable(problem));
  }
  for (const auto& report : verification.reports)
    text += fmt::format("{}  {}\n  {}\n",
                        report.matches() ? style.as(Status::pass, "MATCHES") : style.as(Status::fail, "DIFFERS"),
                        printable(report.path), match_text(report));
  const RunHashes& all = verification.hashes;
  TextRows hashes = {{"Inventory", all.inventory.empty() ? "none" : all.inventory},
                     {"Settings", all.settings},
                     {"Evidence", all.evidence}};
  if (const auto& reports = verification.reports;
      !reports.empty() && reports.front().match == Verification::Match::whole)
    hashes.push_back({"Verdict", reports.front().hashes.verdict});
  return fmt::format("{}\nThe first page of their report must show these hashes:\n{}", text, aligned(hashes));
}

}  // namespace starctl
