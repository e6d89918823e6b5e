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

// Reads a table as people save it: any of , ; | or tab between cells, titles above the header, the header in any
// case, order and spacing or repeated further down, blank rows, # comments, and columns of their own.
void read_csv(std::string_view file, std::string_view bytes, const std::vector<CsvColumn>& columns, Mistakes& mistakes,
              const CsvRowHandler& handle);

// The same on several threads, for a file that is large and plain enough to cut: each handler gets a run of its rows,
// in the handlers' order, with mistakes of its own.
void read_csv(std::string_view file, std::string_view bytes, const std::vector<CsvColumn>& columns,
              const std::vector<std::pair<Mistakes*, CsvRowHandler>>& parts);

std::string csv_row(const std::vector<std::string>& cells);

}  // namespace starctl
