#include "reports/table.h"

#include "core/escape.h"
#include "core/host_set.h"

namespace starctl {

std::string aligned(const TextRows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("  {:<{}}", printable(row[i]), widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string titled_lines(std::string_view title, const std::vector<std::string>& lines, const TextStyle& style,
                         std::size_t most) {
  if (lines.empty()) return "";
  std::string text = fmt::format("\n{}\n", style.bold(printable(title)));
  const std::size_t shown = style.verbose ? lines.size() : std::min(lines.size(), most);
  for (std::size_t i = 0; i < shown; ++i) text += fmt::format("  {}\n", printable(lines[i]));
  if (shown < lines.size())
    text += fmt::format("  ... and {} more; -v shows all.\n", with_separators(lines.size() - shown));
  return text;
}

std::vector<std::string> folded_lines(const NamesBy& devices) {
  std::vector<std::string> lines;
  for (const auto& [text, names] : devices) lines.push_back(fmt::format("{}: {}", fold_host_set(names), text));
  return lines;
}

}  // namespace starctl
