#include "inventory/import/csv_sheet.h"

#include <algorithm>

#include "core/escape.h"
#include "core/formats/decode_text.h"
#include "core/text.h"

namespace starctl {
namespace {

constexpr std::string_view kNameTheEncoding = "name its encoding, such as --encoding gbk, big5 or windows-1252";

NextRow csv_rows(std::string_view text, char separator) {
  return [rows = CsvRows(text, separator)](TableRow& row) mutable { return rows.next(row); };
}

struct CsvLayout {
  SheetHeader header;
  char separator = ',';

  auto rank() const { return std::pair(header.reading.header_score, header.reading.known_columns()); }
};

CsvLayout layout_of(std::string_view text, const SheetOptions& options) {
  CsvLayout best;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvLayout tried{find_sheet_header(csv_rows(text, separator), options), separator};
    if (tried.rank() > best.rank()) best = std::move(tried);
  }
  return best;
}

Result<std::string> decode_as(std::string_view bytes, const std::string& encoding) {
  const auto converted = convert_to_utf8(bytes, encoding);
  return converted ? decode_text(*converted) : converted;
}

// Western names have an accent here and there. Chinese that is read as Windows-1252 gives runs of them.
bool has_run_of_accents(std::string_view name) {
  bool was_accent = false;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= 0xC0 && was_accent) return true;
    was_accent = byte >= 0x80;
  }
  return false;
}

}  // namespace

Result<SheetText> decode_sheet(std::string_view bytes, const SheetOptions& options) {
  auto text = options.encoding.empty() ? decode_text(bytes) : decode_as(bytes, options.encoding);
  if (!text) return text.error();
  if (!options.encoding.empty() || is_utf8(bytes) || contains(bytes, {"\0", 1}))
    return SheetText{std::move(*text), options.encoding};
  SheetText best{std::move(*text), "windows-1252", true};
  auto best_rank = layout_of(best.text, options).rank();
  for (const char* encoding : {"gb18030", "big5"}) {
    auto other = decode_as(bytes, encoding);
    if (!other) continue;
    const auto rank = layout_of(*other, options).rank();
    if (rank != best_rank) best.is_assumed = false;
    if (rank <= best_rank) continue;
    best = {std::move(*other), encoding};
    best_rank = rank;
  }
  return best;
}

void check_decoded_names(const SheetText& sheet, std::size_t first, Listing& listing) {
  if (is_ascii(sheet.text)) return;
  bool is_noted = false;
  for (const ListedCable& cable : std::span(listing.cables).subspan(first)) {
    const ListedDevice& a = listing[cable.ends[0].device];
    const ListedDevice& b = listing[cable.ends[1].device];
    for (const std::string* name : {&a.name, &b.name, &cable.ends[0].name, &cable.ends[1].name, &a.rack, &b.rack,
                                    &cable.rack, &cable.label, &cable.plane, &cable.network}) {
      if (is_ascii(*name)) continue;
      if (contains(*name, "\uFFFD") || (sheet.is_assumed && has_run_of_accents(*name)))
        return listing.refuse(cable.line,
                              fmt::format("'{}' looks garbled when the file is read as {}; {}", *name,
                                          sheet.encoding.empty() ? "Unicode" : sheet.encoding, kNameTheEncoding));
      if (sheet.is_assumed && !std::exchange(is_noted, true))
        listing.note(cable.line, fmt::format("the file is not Unicode, and was read as {}; if '{}' is wrong, {}",
                                             sheet.encoding, *name, kNameTheEncoding));
    }
  }
}

bool has_sheet_header(std::string_view text, const SheetOptions& options) {
  return layout_of(text, options).header.reading.known_columns() > 0;
}

void read_csv_sheet(const SheetText& sheet, const SheetOptions& options, Listing& listing) {
  const std::string_view text = sheet.text;
  const auto [header, separator] = layout_of(text, options);
  if (!header.reading.columns && sheet.is_assumed)
    listing.refuse(0, fmt::format("the file is not Unicode, and its headings are not known in Windows-1252, GB18030 or "
                                  "Big5; {}",
                                  kNameTheEncoding));
  listing.cables.reserve(listing.cables.size() + count_newlines(text) + 1);
  const std::size_t first_table = listing.account.tables.size();
  read_sheet(csv_rows(text, separator), header, options, listing);
  for (TableAccount& table : std::span(listing.account.tables).subspan(first_table)) table.encoding = sheet.encoding;
  std::size_t comments = text.starts_with("# ") ? 1 : 0;
  for (auto at = text.find("\n# "); at != std::string_view::npos; at = text.find("\n# ", at + 1)) ++comments;
  if (comments > 0)
    listing.note(0, counted(comments, "line starts", "lines start") + " with '# ', and so counts as a comment");
}

}  // namespace starctl
