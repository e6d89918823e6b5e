#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

constexpr std::size_t kMostLinesOnAScreen = 12;

std::vector<std::string> punch_lines(const RunReport& report) {
  std::vector<std::string> lines;
  for (const auto& [rack, finding, where, label] : punch_list(report))
    lines.push_back(fmt::format("{}{} {} {}: {} ({} old)", rack.empty() ? "" : rack + ": ",
                                uppercase(name_of(finding.status)), finding.check, where, finding.observed,
                                age_text(report.age_of(finding.run))));
  return lines;
}

}  // namespace

std::string report_as_text(const RunReport& report, const TextStyle& style) {
  std::string text =
      fmt::format("{}  {}{}{}\n", style.as(headline_status(report), headline_of(report)),
                  printable(report.inventory.name), report.inventory.name.empty() ? "" : ": ", scope_text(report));
  for (const auto& reason : report.reasons) text += fmt::format("  {}\n", printable(reason));
  if (style.quiet) return text;
  if (!report.verdict) text += "\n" + aligned(stage_rows(report));
  for (const auto& [title, lines] : report.verdict ? diagnosis_sections(*report.verdict) : exceptions_of(report))
    text += titled_lines(title, lines, style, kMostLinesOnAScreen);
  if (!report.verdict) text += titled_lines("Punch list", punch_lines(report), style, kMostLinesOnAScreen);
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
  for (const auto& [path, matches] : verification.reports)
    text += fmt::format("{}  {}{}", matches ? style.as(Status::pass, "MATCHES") : style.as(Status::fail, "DIFFERS"),
                        printable(path),
                        matches ? "\n" : "\n  this report was made from other runs, or the runs have changed since\n");
  const RunHashes& all = verification.hashes;
  return fmt::format("{}\nThe first page of their report must show these hashes:\n{}", text,
                     aligned({{"Inventory", all.inventory.empty() ? "none" : all.inventory},
                              {"Settings", all.settings},
                              {"Evidence", all.evidence}}));
}

}  // namespace starctl
