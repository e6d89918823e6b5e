#include "reports/import_account_text.h"

#include <algorithm>
#include <map>
#include <span>

#include "core/escape.h"
#include "core/text.h"
#include "reports/table.h"

namespace starctl {
namespace {

std::string columns_as_text(const TableAccount& table) {
  constexpr std::size_t kLongestExample = 30;
  TextRows rows = {{"column", "read as", "example", "heading"}};
  for (const ColumnAccount& column : table.columns) {
    const bool is_short = column.example.size() <= kLongestExample;
    rows.push_back({fmt::to_string(column.number), column.field.empty() ? "not used" : column.field,
                    is_short ? column.example : "...", replace_all(column.heading, "\n", " ")});
  }
  return aligned(rows);
}

std::string set_apart_as_text(const std::vector<AsideRow>& set_apart, const TextStyle& style) {
  constexpr std::size_t kMostOfAReason = 3;
  std::map<Aside, std::vector<const AsideRow*>> by_reason;
  for (const AsideRow& row : set_apart) by_reason[row.reason].push_back(&row);
  TextRows rows;
  for (const auto& [reason, own] : by_reason) {
    const std::string why = replace_all(name_of(reason), "_", " ");
    const std::size_t shown = style.verbose ? own.size() : std::min(own.size(), kMostOfAReason);
    for (const AsideRow* row : std::span(own).first(shown))
      rows.push_back({why, row->line > 0 ? fmt::format("{}:{}", row->source, row->line) : row->source,
                      fmt::format("{} <-> {}", row->ends[0], row->ends[1])});
    if (shown < own.size())
      rows.push_back({why, "", fmt::format("and {} more; -v lists all", with_separators(own.size() - shown))});
  }
  return fmt::format("{}\n{}", style.bold(counted(set_apart.size(), "cable") + " set apart"), aligned(rows));
}

}  // namespace

std::string import_account_as_text(const ImportAccount& account, const TextStyle& style) {
  const auto is_same_column = [](const ColumnAccount& a, const ColumnAccount& b) {
    return a.number == b.number && a.heading == b.heading && a.field == b.field;
  };
  std::string text;
  const TableAccount* above = nullptr;
  for (const TableAccount& table : account.tables) {
    const bool is_as_above = above != nullptr && std::ranges::equal(table.columns, above->columns, is_same_column);
    text += fmt::format("{}: {}{}{}", style.bold(printable(table.source)),
                        table.header_line > 0 ? fmt::format("header in row {}", table.header_line) : "no header",
                        table.encoding.empty() ? "" : ", read as " + printable(table.encoding),
                        is_as_above ? ", columns as above\n" : "\n" + columns_as_text(table));
    above = &table;
  }
  return text + (account.set_apart.empty() ? "" : set_apart_as_text(account.set_apart, style));
}

}  // namespace starctl
