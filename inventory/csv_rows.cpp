#include "inventory/csv_rows.h"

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
  std::size_t count = 0;
  do {
    if (count == row.cells.size()) row.cells.emplace_back();
    read_cell(row.cells[count++], row);
  } while (end_cell());
  row.cells.resize(count);
  return true;
}

void CsvRows::read_cell(std::string& into, TableRow& row) {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  std::string joined;
  while (rest_.starts_with('"')) {
    rest_.remove_prefix(1);
    const auto quoted = take_until('"', '"');
    line_ += static_cast<int>(std::count(quoted.begin(), quoted.end(), '\n'));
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
  std::size_t size = 0;
  for (const char letter : rest_) {
    if (letter == stop || letter == other_stop) break;
    ++size;
  }
  const auto taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

std::size_t count_lines(std::string_view text) {
  std::size_t lines = 1;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++lines;
  return lines;
}

}  // namespace starctl
