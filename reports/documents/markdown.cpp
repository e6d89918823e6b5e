#include "core/escape.h"
#include "reports/documents/documents.h"
#include "reports/documents/synopsis.h"
#include "reports/documents/tables.h"

namespace starctl {
namespace {

std::string markdown_table(std::string_view title, const TextRows& rows) {
  if (rows.size() < 2) return "";
  std::string text = concat("\n## ", title, "\n\n");
  for (const auto& row : rows) {
    for (const auto& cell : row) text += concat("| ", markdown_text(cell), ' ');
    text += "|\n";
    for (std::size_t i = 0; &row == rows.data() && i <= row.size(); ++i) text += i < row.size() ? "|---" : "|\n";
  }
  return text;
}

std::string markdown_list(const std::vector<std::string>& lines) {
  std::string text;
  for (const auto& line : lines) text += concat("- ", markdown_text(line), '\n');
  return text;
}

}  // namespace

std::string report_as_markdown(const RunReport& report) {
  std::string text = concat("# ", markdown_text(title_of(report)), "\n\n**", headline_of(report), "** (",
                            markdown_text(extent_of(report)), ")\n\n", markdown_list(report.reasons));
  if (!report.verdict) text += markdown_table("Tested", stage_rows(report));
  for (const auto& [title, lines] : report.verdict ? argument_of(*report.verdict) : exceptions_of(report)) {
    if (!lines.empty()) text += concat("\n## ", markdown_text(title), "\n\n", markdown_list(lines));
  }
  if (report.comparison)
    text += concat("\n", comparison_text(*report.comparison), '\n',
                   markdown_table("Changes", change_rows(*report.comparison)));
  if (!report.verdict) {
    text += markdown_table("Punch list", punch_rows(report)) + markdown_table("Warnings", warning_rows(report)) +
            markdown_table("Assets", asset_count_rows(report)) +
            markdown_table("Limits", named_rows("Limit", limits_of(report)));
  }
  return concat(text, markdown_table("Runs", run_rows(report)),
                markdown_table("Provenance", named_rows("Item", provenance_of(report))), "\n<!-- ",
                fingerprint_of(report.hashes), " -->\n");
}

}  // namespace starctl
