#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/mistakes.h"

namespace starctl {

struct TableRow {
  int line = 0;
  std::vector<std::string> cells{};
  bool unclosed_quote = false;
  std::vector<std::size_t> struck_out{};  // the indices of the cells that a workbook shows struck through
};

// Splits decoded text into rows of trimmed cells. Lines that start with "# " are skipped.
class CsvRows {
 public:
  CsvRows(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool next(TableRow& row);
  char separator() const { return separator_; }
  std::size_t unread_size() const { return rest_.size(); }
  // Keeps about `share` (0 to 1) of the unread text, and returns a reader for what follows. No cell may span lines.
  CsvRows split_off(double share);

 private:
  void read_cell(std::string& into, TableRow& row);
  bool end_cell();  // returns whether the row has another cell
  std::string_view take_until(char stop, char other_stop);

  std::string_view rest_;
  char separator_;
  int line_ = 1;
};

struct CsvColumn {
  std::string_view name;
  bool required = false;
};

// Cells are trimmed, and in the order of the columns asked for; a column that the file lacks gives empty cells.
using CsvRowHandler = std::function<void(int line, const std::vector<std::string>& cells)>;

// Reads a table whose separator is a comma, semicolon, bar or tab. Headings match in any case, order and spacing.
// Titles above the header, repeated headers, blank rows, # comments and extra columns are ignored.
void read_csv(std::string_view file, std::string_view bytes, const std::vector<CsvColumn>& columns, Mistakes& mistakes,
              const CsvRowHandler& handle);

// The same with one thread per handler. Each handler gets a consecutive range of rows, and has its own `Mistakes`. A
// file that contains quotes cannot be split, so the first handler gets all of it.
void read_csv(std::string_view file, std::string_view bytes, const std::vector<CsvColumn>& columns,
              const std::vector<std::pair<Mistakes*, CsvRowHandler>>& parts);

using CsvEdits = std::map<int, std::map<std::string_view, std::string>>;  // the new cells, by line and column

// Sets cells in a table that read_csv reads. A column that it lacks is added on the right. All other text stays as it
// is. The new cells must need no quotes.
std::string edit_csv(std::string_view text, const std::vector<CsvColumn>& columns, const CsvEdits& edits);

std::string csv_row(const std::vector<std::string>& cells);

}  // namespace starctl
