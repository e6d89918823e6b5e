#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/mistakes.h"

namespace starctl {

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

std::string csv_row(const std::vector<std::string>& cells);

}  // namespace starctl
