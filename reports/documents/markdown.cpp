#include "core/escape.h"
#include "reports/documents/customer_text.h"
#include "reports/documents/documents.h"
#include "reports/documents/sections.h"

namespace starctl {
namespace {

std::string markdown_table(std::string_view title, const TextRows& rows) {
  if (rows.size() < 2) return "";
  std::string text = fmt::format("\n## {}\n\n", title);
  for (const auto& row : rows) {
    for (const auto& cell : row) text += fmt::format("| {} ", markdown_text(cell));
    text += "|\n";
    for (std::size_t i = 0; &row == rows.data() && i <= row.size(); ++i) text += i < row.size() ? "|---" : "|\n";
  }
  return text;
}

std::string markdown_list(const std::vector<std::string>& lines) {
  std::string text;
  for (const auto& line : lines) text += fmt::format("- {}\n", markdown_text(line));
  return text;
}

std::string markdown_sections(const std::vector<TitledLines>& sections) {
  std::string text;
  for (const auto& [title, lines] : sections) {
    if (!lines.empty()) text += fmt::format("\n## {}\n\n{}", markdown_text(title), markdown_list(lines));
  }
  return text;
}

}  // namespace

std::string report_as_markdown(const RunReport& report) {
  std::string text = fmt::format("# {}\n\n**{}** ({})\n\n{}", markdown_text(title_of(report)), headline_of(report),
                                 markdown_text(scope_text(report)), markdown_list(report.reasons));
  if (report.verdict) {
    text += markdown_sections(diagnosis_sections(*report.verdict));
  } else {
    text += markdown_table("Contract", named_rows("Item", contract_of(report))) +
            markdown_sections({delivered_section(report)}) + markdown_table("Terms", term_rows(report)) +
            markdown_sections(customer_sections(report)) + markdown_table("Tested", stage_rows(report)) +
            markdown_sections({completion_section(report)}) + markdown_sections(exceptions_of(report));
  }
  if (report.comparison)
    text += fmt::format("\n{}\n{}", comparison_text(*report.comparison),
                        markdown_table("Changes", change_rows(*report.comparison)));
  if (!report.verdict) {
    text += markdown_table("Punch list", punch_rows(report)) + markdown_table("Warnings", warning_rows(report)) +
            markdown_table("Assets", asset_count_rows(report)) +
            markdown_table("Limits", named_rows("Limit", limits_of(report)));
  }
  return fmt::format("{}{}{}\n<!-- {} {} -->\n", text, markdown_table("Runs", run_rows(report)),
                     markdown_table("Provenance", named_rows("Item", provenance_of(report))),
                     fingerprint_of(report.hashes), blank_checksum());
}

}  // namespace starctl
