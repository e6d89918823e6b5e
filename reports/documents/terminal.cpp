#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/synopsis.h"
#include "reports/documents/tables.h"

namespace starctl {
namespace {

constexpr std::size_t kMostLinesOnAScreen = 12;

std::string screen_section(const TitledLines& section, const TextStyle& style) {
  if (section.lines.empty()) return "";
  std::string text = concat('\n', style.bold(printable(section.title)), '\n');
  for (std::size_t i = 0; i < section.lines.size(); ++i) {
    if (i == kMostLinesOnAScreen && !style.verbose)
      return concat(text, "  ... and ", with_separators(section.lines.size() - i), " more; -v shows all.\n");
    text += concat("  ", printable(section.lines[i]), '\n');
  }
  return text;
}

TitledLines screen_punch_list(const RunReport& report) {
  TitledLines punch{"Punch list", {}};
  for (const auto& [rack, finding, where, label] : punch_list(report))
    punch.lines.push_back(concat(rack.empty() ? "" : rack + ": ", uppercase(name_of(finding.status)), ' ',
                                 finding.check, ' ', where, ": ", finding.observed, " (",
                                 age_text(report.age_of(finding.run)), " old)"));
  return punch;
}

}  // namespace

std::string report_as_text(const RunReport& report, const TextStyle& style) {
  std::string text = concat(style.as(mood_of(report), headline_of(report)), "  ", printable(report.inventory.name),
                            report.inventory.name.empty() ? "" : ": ", extent_of(report), '\n');
  for (const auto& reason : report.reasons) text += concat("  ", printable(reason), '\n');
  if (style.quiet) return text;
  if (!report.verdict) text += "\n" + aligned(stage_rows(report));
  for (const auto& section : report.verdict ? argument_of(*report.verdict) : exceptions_of(report))
    text += screen_section(section, style);
  if (!report.verdict) text += screen_section(screen_punch_list(report), style);
  if (!report.comparison) return text;
  text += concat('\n', comparison_text(*report.comparison), '\n');
  for (const auto& [trend, title] :
       {std::pair(Trend::fixed, "Fixed"), {Trend::worse, "New or worse"}, {Trend::not_retested, "Not tested again"}}) {
    TitledLines section{title, {}};
    for (const Shift& shift : report.comparison->shifts) {
      if (shift.trend == trend)
        section.lines.push_back(concat(shift.finding.check, ' ', location_of(shift.finding), ": ",
                                       shift.finding.observed, " (", shift_text(shift), ')'));
    }
    text += screen_section(section, style);
  }
  return text;
}

std::string verification_as_text(const Verification& verification, const TextStyle& style) {
  std::string text;
  for (const auto& [folder, hashes, seal] : verification.runs) {
    constexpr std::array kMoods = {Status::pass, Status::error, Status::fail};
    text += concat(style.as(kMoods.at(static_cast<std::size_t>(seal.integrity)), uppercase(name_of(seal.integrity))),
                   "  ", printable(folder), '\n');
    for (const auto& problem : seal.problems) text += concat("  ", printable(problem), '\n');
  }
  for (const auto& [path, matches] : verification.reports)
    text += concat(matches ? style.as(Status::pass, "MATCHES") : style.as(Status::fail, "DIFFERS"), "  ",
                   printable(path), matches ? "\n" : "\n  it was not made from exactly these runs as they are now\n");
  const RunHashes& all = verification.hashes;
  return concat(text, "\nPage one of their report must show:\n",
                aligned({{"Inventory", all.inventory.empty() ? "none" : all.inventory},
                         {"Settings", all.settings},
                         {"Evidence", all.evidence}}));
}

}  // namespace starctl
