#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/formats/csv_rows.h"
#include "inventory/cabling/listing.h"
#include "inventory/import/sheet_columns.h"

namespace starctl {

struct SheetOptions {
  ColumnChoices columns{};
  std::string worksheet{};  // if empty, every worksheet with a header is read
  bool skip_incomplete = false;
};

// The value of a formula cell that was saved without its result.
constexpr std::string_view kFormulaWithoutValue = "#FORMULA";

using NextRow = std::function<bool(TableRow&)>;

struct SheetHeader {
  TableRow row{};  // its line is 0 where the sheet has none
  HeaderReading reading{0, Error{"no header row has two device columns and two port columns; name them with --map "
                                 "a_device=HEADING, and a_port, b_device and b_port"}};
};

// Finds the row near the top that looks most like a header.
SheetHeader find_sheet_header(const NextRow& next, const SheetOptions& options);

// Every row becomes a cable, a note or an error. Only blank rows and repeated headers are skipped silently.
void read_sheet(const NextRow& next, const SheetHeader& header, const SheetOptions& options, Listing& listing);

void read_csv_sheet(std::string_view text, const SheetOptions& options, Listing& listing);
void read_workbook(std::string_view bytes, const SheetOptions& options, Listing& listing);

}  // namespace starctl
