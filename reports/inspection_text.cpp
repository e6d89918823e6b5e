#include <algorithm>

#include "core/escape.h"
#include "reports/findings_text.h"
#include "reports/text.h"

namespace starctl {
namespace {

constexpr std::size_t kMostFactLines = 24;
constexpr std::size_t kLongestFactLine = 140;

bool is_value(const FactTree& tree) {
  return tree.shape == FactTree::Shape::text || tree.shape == FactTree::Shape::literal;
}

// Summarises a list item on one line, with as many of its values as fit.
std::string row_of(const FactTree& row) {
  std::string line = row.text;
  for (const FactTree& cell : row.children) {
    if (is_value(cell) && !contains(line, cell.text) && !cell.key.starts_with('@') &&
        line.size() + cell.text.size() < kLongestFactLine - 40)
      line += fmt::format("{}{}", line.empty() ? "" : "  ", cell.text);
  }
  return line;
}

void add_fact_lines(const FactTree& tree, const std::string& indent, bool all, std::vector<std::string>& lines) {
  for (const FactTree& child : tree.children) {
    const std::string label = fmt::format("{}{}", indent, child.key.empty() ? "-" : child.key + ":");
    if (!all && (child.key.starts_with('@') || (is_value(child) && child.text.empty()))) continue;
    if (is_value(child)) {
      lines.push_back(fmt::format("{} {}", label, child.text));
    } else if (!all && child.key.empty()) {
      lines.push_back(fmt::format("{} {}", label, row_of(child)));
    } else if (!child.children.empty()) {
      lines.push_back(label);
      add_fact_lines(child, indent + "  ", all, lines);
    }
  }
}

std::string facts_as_text(const FactTree& facts, const TextStyle& style) {
  std::vector<std::string> lines;
  add_fact_lines(facts, "  ", style.verbose, lines);
  std::string text;
  for (std::size_t i = 0; i < (style.verbose ? lines.size() : std::min(lines.size(), kMostFactLines)); ++i)
    text += printable(style.verbose ? lines[i] : lines[i].substr(0, kLongestFactLine)) + "\n";
  return text + (style.verbose ? "" : style.dim("  -v or --json shows every fact.") + "\n");
}

std::string unread_as_text(const std::vector<UnreadText>& unread, const TextStyle& style) {
  constexpr std::size_t kMostListed = 8;
  const std::size_t listed = style.verbose ? unread.size() : std::min(unread.size(), kMostListed);
  std::string text;
  for (std::size_t i = 0; i < listed; ++i)
    text +=
        printable(fmt::format("Not read: {}{}{}: {}", counted(unread[i].lines, "line"),
                              unread[i].host.empty() ? "" : " of ", unread[i].host, unread[i].quote.substr(0, 100))) +
        "\n";
  if (listed < unread.size())
    text += fmt::format("Not read: {}, which -v lists\n", counted(unread.size() - listed, "more output"));
  return text;
}

}  // namespace

std::string inspection_as_text(const Inspection& inspection, const TextStyle& style) {
  std::string text;
  for (const InspectedFile& file : inspection.files) {
    text += fmt::format("{}{}: {}\n", text.empty() ? "" : "\n", style.bold(printable(file.path)), file.kind);
    if (!style.quiet)
      text += fmt::format("{}\n{}{}", facts_as_text(file.facts, style), check_table(file.findings, style),
                          file.findings.empty() ? "" : "\n");
    text += problem_list(file.findings, style) + unread_as_text(file.unread, style);
    text += file.findings.empty() ? "No check can be run on this output alone.\n" : status_counts(file.findings) + "\n";
  }
  return text;
}

}  // namespace starctl
