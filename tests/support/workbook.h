#pragma once

#include <string>
#include <vector>

namespace starctl {

struct Worksheet {
  std::string name;
  std::vector<std::vector<std::string>> rows;  // a cell of digits becomes a number, and an empty one is left out
  std::vector<std::string> merged{};           // such as "B4:B5"; as in Excel, only the first cell has a value
  std::vector<std::string> struck_out{};       // cells such as "B4"
  bool is_hidden = false;
};

// The bytes of an .xlsx file, with shared strings as Excel writes them.
std::string xlsx_of(const std::vector<Worksheet>& sheets);

// Splits CSV text into the rows of a worksheet.
std::vector<std::vector<std::string>> rows_of_csv(const std::string& text);

}  // namespace starctl
