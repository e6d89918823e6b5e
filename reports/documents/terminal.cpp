#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/synopsis.h"
#include "reports/documents/tables.h"

namespace starctl {
namespace {

constexpr std::size_t kMostLinesOnAScreen = 12;

std::string screen_section(const TitledLines& section, const TextStyle& style) {
  if (section.lines.empty()) return "";
  std::string text = fmt::format("\n{}\n", style.bold(printable(section.title)));
  for (std::size_t i = 0; i < section.lines.size(); ++i) {
    if (i == kMostLinesOnAScreen && !style.verbose)
      return fmt::format("{}  ... and {} more; -v shows all.\n", text, with_separators(section.lines.size() - i));
    text += fmt::format("  {}\n", printable(section.lines[i]));
  }
  return text;
}

TitledLines screen_punch_list(const RunReport& report) {
  TitledLines punch{"Punch list", {}};
  for (const auto& [rack, finding, where, label] : punch_list(report))
    punch.lines.push_back(fmt::format("{}{} {} {}: {} ({} old)", rack.empty() ? "" : rack + ": ",
                                      uppercase(name_of(finding.status)), finding.check, where, finding.observed,
                                      age_text(report.age_of(finding.run))));
  return punch;
}

}  // namespace

std::string report_as_text(const RunReport& report, const TextStyle& style) {
  std::string text =
      fmt::format("{}  {}{}{}\n", style.as(mood_of(report), headline_of(report)), printable(report.inventory.name),
                  report.inventory.name.empty() ? "" : ": ", extent_of(report));
  for (const auto& reason : report.reasons) text += fmt::format("  {}\n", printable(reason));
  if (style.quiet) return text;
  if (!report.verdict) text += "\n" + aligned(stage_rows(report));
  for (const auto& section : report.verdict ? argument_of(*report.verdict) : exceptions_of(report))
    text += screen_section(section, style);
  if (!report.verdict) text += screen_section(screen_punch_list(report), style);
  if (!report.comparison) return text;
  text += fmt::format("\n{}\n", comparison_text(*report.comparison));
  for (const auto& [trend, title] :
       {std::pair(Trend::fixed, "Fixed"), {Trend::worse, "New or worse"}, {Trend::not_retested, "Not tested again"}}) {
    TitledLines section{title, {}};
    for (const Shift& shift : report.comparison->shifts) {
      if (shift.trend == trend)
        section.lines.push_back(fmt::format("{} {}: {} ({})", shift.finding.check, location_of(shift.finding),
                                            shift.finding.observed, shift_text(shift)));
    }
    text += screen_section(section, style);
  }
  return text;
}

std::string verification_as_text(const Verification& verification, const TextStyle& style) {
  std::string text;
  for (const auto& [folder, hashes, seal] : verification.runs) {
    constexpr std::array kMoods = {Status::pass, Status::error, Status::fail};
    text += fmt::format(
        "{}  {}\n", style.as(kMoods.at(static_cast<std::size_t>(seal.integrity)), uppercase(name_of(seal.integrity))),
        printable(folder));
    for (const auto& problem : seal.problems) text += fmt::format("  {}\n", printable(problem));
  }
  for (const auto& [path, matches] : verification.reports)
    text +=
        fmt::format("{}  {}{}", matches ? style.as(Status::pass, "MATCHES") : style.as(Status::fail, "DIFFERS"),
                    printable(path), matches ? "\n" : "\n  it was not made from exactly these runs as they are now\n");
  const RunHashes& all = verification.hashes;
  return fmt::format("{}\nPage one of their report must show:\n{}", text,
                     aligned({{"Inventory", all.inventory.empty() ? "none" : all.inventory},
                              {"Settings", all.settings},
                              {"Evidence", all.evidence}}));
}

}  // namespace starctl
