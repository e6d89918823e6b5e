#include "core/formats/csv_rows.h"

#include <algorithm>

#include "core/text.h"

namespace starctl {

bool CsvRows::next(TableRow& row) {
  while (rest_.starts_with("# ")) {
    take_until('\n', '\n');
    end_cell();
  }
  if (rest_.empty()) return false;
  row.line = line_;
  row.unclosed_quote = false;
  constexpr std::size_t kMostColumns = 16384;  // a spreadsheet's limit; further cells are ignored
  std::string beyond;
  std::size_t count = 0;
  do {
    if (count == row.cells.size() && count < kMostColumns) row.cells.emplace_back();
    read_cell(count < kMostColumns ? row.cells[count++] : beyond, row);
  } while (end_cell());
  row.cells.resize(count);
  return true;
}

CsvRows CsvRows::split_off(double share) {
  const auto end = rest_.find('\n', static_cast<std::size_t>(share * static_cast<double>(rest_.size())));
  CsvRows later(end == std::string_view::npos ? "" : rest_.substr(end + 1), separator_);
  rest_.remove_suffix(later.rest_.size());
  later.line_ = line_ + static_cast<int>(count_newlines(rest_));
  return later;
}

void CsvRows::read_cell(std::string& into, TableRow& row) {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  std::string joined;
  while (rest_.starts_with('"')) {
    rest_.remove_prefix(1);
    const auto quoted = take_until('"', '"');
    line_ += static_cast<int>(std::ranges::count(quoted, '\n'));
    joined += quoted;
    row.unclosed_quote = rest_.empty();
    if (!rest_.empty()) rest_.remove_prefix(1);
    if (rest_.starts_with('"')) joined += '"';
  }
  std::string_view cell = take_until(separator_, '\n');
  cell = trim(joined.empty() ? cell : joined.append(cell));
  if (cell.size() > 1 && cell[0] == '\'' && contains(kFormulaStarts, cell.substr(1, 1))) cell.remove_prefix(1);
  into = cell;
}

bool CsvRows::end_cell() {
  if (rest_.empty()) return false;
  const bool more = rest_.front() == separator_;
  if (!more) ++line_;
  rest_.remove_prefix(1);
  return more;
}

std::string_view CsvRows::take_until(char stop, char other_stop) {
  // Most cells are short, and for those a loop is faster than memchr.
  constexpr std::size_t kLongestShortCell = 16;
  const auto head = rest_.substr(0, kLongestShortCell);
  auto size = static_cast<std::size_t>(
      std::ranges::find_if(head, [&](char letter) { return letter == stop || letter == other_stop; }) - head.begin());
  if (size == kLongestShortCell) {
    const auto up_to_other = rest_.substr(0, rest_.find(other_stop, size));
    size = std::min(up_to_other.find(stop, size), up_to_other.size());
  }
  const auto taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

}  // namespace starctl
