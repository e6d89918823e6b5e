#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starctl {

// A spreadsheet would run a cell that starts with one of these, unless an apostrophe comes first.
constexpr std::string_view kFormulaStarts = "=+-@'";

struct TableRow {
  int line = 0;
  std::vector<std::string> cells{};
  bool unclosed_quote = false;
};

// Splits decoded text into rows of trimmed cells. Lines that start with "# " are skipped.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool next(TableRow& row);
  // Keeps about this fraction of the remaining text, and returns a reader for the rest. No cell may span lines.
  CsvRows split_off(double share);

 private:
  void read_cell(std::string& into, TableRow& row);
  bool end_cell();  // returns whether the row has another cell
  std::string_view take_until(char stop, char other_stop);

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

}  // namespace starctl
