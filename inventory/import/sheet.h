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
  std::string worksheet{};  // of a workbook; otherwise all that have a header
  bool skip_incomplete = false;
};

// Stands for a formula that was saved without its value.
constexpr std::string_view kUnworkedFormula = "#FORMULA";

using NextRow = std::function<bool(TableRow&)>;

struct SheetHeader {
  TableRow row{};  // its line is 0 where the sheet has none
  HeaderReading reading{0, Error{"no row names two devices' and two ports' columns; name them with --map "
                                 "a_device=HEADING, and a_port, b_device and b_port"}};
};

// The row among the first that is most like a header.
SheetHeader find_sheet_header(const NextRow& next, const SheetOptions& options);

// Every row becomes a cable, a note or a mistake; only blank ones and repeated headers are passed over.
void read_sheet(const NextRow& next, const SheetHeader& header, const SheetOptions& options, Listing& listing);

void read_csv_sheet(std::string_view text, const SheetOptions& options, Listing& listing);
void read_workbook(std::string_view bytes, const SheetOptions& options, Listing& listing);

}  // namespace starctl
