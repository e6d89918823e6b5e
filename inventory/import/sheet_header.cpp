#include <algorithm>
#include <tuple>

#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/sheet.h"

namespace starctl {
namespace {

std::string_view cell_of(const TableRow& row, std::size_t column) {
  return column < row.cells.size() ? std::string_view(row.cells[column]) : "";
}

// Whether the row looks like the rows after it. No header does, but "leaf1,Port 1,spine2,Port 2" would pass for one.
bool is_like_later_rows(std::span<const TableRow> rows, const SheetColumns& columns) {
  const TableRow& row = rows.front();
  const auto is_shared = [&](SheetField field, const TableRow& later) {
    if (!columns.contains(field)) return true;
    const auto own = cell_of(row, columns.at(field));
    return !own.empty() && name_pattern(own) == name_pattern(cell_of(later, columns.at(field)));
  };
  const auto has_number = [&](SheetField field) {
    return columns.contains(field) && std::ranges::any_of(cell_of(row, columns.at(field)), is_digit);
  };
  const bool has_ports = columns.contains(SheetField::a_port);
  const SheetField numbered = has_ports ? SheetField::a_port : SheetField::a_device;
  if (!has_number(numbered) && !has_number(of_end(numbered, 1))) return false;
  return std::ranges::any_of(rows.subspan(1), [&](const TableRow& later) {
    return later.cells != row.cells &&
           (is_shared(SheetField::a_device, later) || is_shared(SheetField::b_device, later)) &&
           (is_shared(SheetField::a_port, later) || is_shared(SheetField::b_port, later));
  });
}

// A heading that spans both rows is only in the upper one.
std::vector<std::string> with_blanks_from_above(const TableRow& upper, const TableRow& lower) {
  auto headings = lower.cells;
  headings.resize(std::max(headings.size(), upper.cells.size()));
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (headings[i].empty()) headings[i] = cell_of(upper, i);
  }
  return headings;
}

// A heading such as "Source" stands over several columns, but is stored only in the first.
std::vector<std::string> with_groups_from_above(const TableRow& upper, const TableRow& lower) {
  auto headings = with_blanks_from_above(upper, lower);
  std::string_view group;
  for (std::size_t i = 0; i < lower.cells.size(); ++i) {
    if (!cell_of(upper, i).empty()) group = cell_of(upper, i);
    if (lower.cells[i].empty() || lower.cells[i] == group) group = "";
    if (!group.empty()) headings[i] = fmt::format("{} {}", group, lower.cells[i]);
  }
  return headings;
}

auto rank_of(const HeaderReading& reading) { return std::tuple(reading.header_score, reading.known_columns() > 0); }

// Takes the row above into the header, if more is then understood.
void add_upper_row(const TableRow& upper, const SheetOptions& options, SheetHeader& header) {
  if (upper.line + 1 != header.row.line || std::ranges::count_if(upper.cells, &std::string::size) < 2) return;
  for (auto headings : {with_blanks_from_above(upper, header.row), with_groups_from_above(upper, header.row)}) {
    HeaderReading reading = read_header(headings, options.columns);
    if (std::pair(rank_of(reading), reading.known_columns()) <=
        std::pair(rank_of(header.reading), header.reading.known_columns()))
      continue;
    header.reading = std::move(reading);
    header.upper_row = upper;
    header.headings = std::move(headings);
  }
}

bool are_all_numbered(const ColumnChoices& choices) {
  return std::ranges::all_of(
      std::array{SheetField::a_device, SheetField::b_device, SheetField::a_port, SheetField::b_port},
      [&](SheetField field) { return choices.contains(field) && parse_number<int>(choices.at(field)); });
}

// With column numbers from --map, any row fits. The header is then the last full row before the cables, if there is
// one.
SheetHeader header_before_cables(std::span<const TableRow> rows, const SheetOptions& options) {
  SheetHeader header;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    HeaderReading reading = read_header(rows[i].cells, options.columns);
    if (!reading.columns) {
      if (header.reading.known_columns() == 0) header.reading = std::move(reading);
      continue;
    }
    const auto text_of = [&](SheetField field) { return cell_of(rows[i], reading.columns->at(field)); };
    const auto is_port = [&](SheetField field) { return std::ranges::any_of(text_of(field), is_digit); };
    const bool has_words = contains(text_of(SheetField::a_device), " ") && contains(text_of(SheetField::b_device), " ");
    const int own_score = read_header(rows[i].cells, {}).header_score;
    // A row with too few others to compare it with is a cable if it has two numbered ports.
    const bool is_cable = is_like_later_rows(rows.subspan(i), *reading.columns) ||
                          (is_port(SheetField::a_port) && is_port(SheetField::b_port) && !has_words &&
                           (header.row.line > 0 || (own_score < 2 && rows.size() - i <= 2)));
    if (is_cable || i + 1 == rows.size()) {
      if (header.row.line == 0)
        header.reading = read_header(std::vector<std::string>(rows[i].cells.size()), options.columns);
      break;
    }
    if (text_of(SheetField::a_port).empty() || text_of(SheetField::b_port).empty()) continue;
    const bool is_known = own_score == 4;
    header = {rows[i], std::move(reading), {}, rows[i].cells};
    if (i > 0) add_upper_row(rows[i - 1], options, header);
    if (is_known) break;
  }
  return header;
}

}  // namespace

SheetHeader find_sheet_header(const NextRow& next, const SheetOptions& options) {
  constexpr std::size_t kMostTitleRows = 50;
  constexpr std::size_t kRowsToCompare = 20;
  constexpr int kMinHeaderScore = 2;
  std::vector<TableRow> rows;
  for (TableRow row; rows.size() < kMostTitleRows + kRowsToCompare && next(row);) rows.push_back(row);
  if (are_all_numbered(options.columns)) return header_before_cables(rows, options);
  SheetHeader best;
  for (std::size_t i = 0; i < std::min(rows.size(), kMostTitleRows) && rank_of(best.reading) < std::tuple(4, true);
       ++i) {
    SheetHeader tried{rows[i], read_header(rows[i].cells, options.columns), {}, rows[i].cells};
    if (tried.reading.header_score < 3 && std::ranges::count_if(rows[i].cells, has_digit) >= 4) continue;
    if (i > 0 && tried.reading.header_score > 0) add_upper_row(rows[i - 1], options, tried);
    if (tried.reading.header_score < kMinHeaderScore || rank_of(tried.reading) <= rank_of(best.reading) ||
        (tried.reading.columns && is_like_later_rows(std::span(rows).subspan(i), *tried.reading.columns)))
      continue;
    best = std::move(tried);
  }
  return best;
}

}  // namespace starctl
