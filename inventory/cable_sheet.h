#pragma once

#include "core/formats/csv.h"
#include "inventory/inventory.h"

namespace starctl {

// Adds the cables in `file` to the planes that name this file. If several do, each row needs a `plane` column.
void read_cable_sheet(const std::string& file, std::string_view bytes, Inventory& inventory, Mistakes& mistakes);

// All planes' cables as one sheet.
std::string write_cable_sheet(const Inventory& inventory);

// Sets cells in the text of a cable sheet. See edit_csv.
std::string edit_cable_sheet(std::string_view text, const CsvEdits& edits);

}  // namespace starctl
