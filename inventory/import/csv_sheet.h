#pragma once

#include <string>
#include <string_view>

#include "inventory/import/sheet.h"

namespace starctl {

struct SheetText {
  std::string text;
  std::string encoding{};   // empty for Unicode
  bool is_assumed = false;  // nothing in the file shows that this is its encoding
};

// A text file that is not Unicode does not say how it is encoded. Without --encoding, it is in the encoding in which
// its headings are known words: Windows-1252, GB18030 (which includes GBK) or Big5. If they are all ASCII, Windows-1252
// is assumed.
Result<SheetText> decode_sheet(std::string_view bytes, const SheetOptions& options);

// Refuses the names in cables[first...] that the encoding may have garbled.
void check_decoded_names(const SheetText& sheet, std::size_t first, Listing& listing);

bool has_sheet_header(std::string_view text, const SheetOptions& options);
void read_csv_sheet(const SheetText& sheet, const SheetOptions& options, Listing& listing);

}  // namespace starctl
