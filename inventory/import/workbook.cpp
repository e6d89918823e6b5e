#include <pugixml.hpp>
#include <zip.h>

#include <algorithm>
#include <memory>

#include "core/formats/xml_size.h"
#include "core/text.h"
#include "inventory/import/sheet.h"
#include "inventory/loader.h"

namespace starctl {
namespace {

constexpr std::size_t kMostSheetColumns = 256;
constexpr std::size_t kMostXmlItemsOfASheet = 12'000'000;
constexpr std::size_t kMostXmlItemsOfAnIndex = 100'000;
// A shared string or merged cell can appear in any number of rows, so a small workbook can expand to any size.
constexpr Bytes kMaxExpandedCells{std::uint64_t{256} << 20U};
constexpr std::size_t kBytesOfARow = 128;

// Ignores namespace prefixes, which some programs put on every element.
std::vector<pugi::xml_node> elements(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent) {
    const std::string_view own = child.name();
    if (own.substr(own.find(':') + 1) == name) found.push_back(child);
  }
  return found;
}

pugi::xml_node element(pugi::xml_node parent, std::string_view name) {
  const auto found = elements(parent, name);
  return found.empty() ? pugi::xml_node() : found.front();
}

bool is_struck_through(pugi::xml_node font) {
  const pugi::xml_node strike = element(font, "strike");
  return !strike.empty() && strike.attribute("val").as_bool(true);
}

// A part that is struck through has been replaced by the rest.
std::string rich_text(pugi::xml_node node) {
  std::string text = element(node, "t").child_value();
  std::string struck;
  for (const pugi::xml_node run : elements(node, "r"))
    (is_struck_through(element(run, "rPr")) ? struck : text) += element(run, "t").child_value();
  return trim(text).empty() ? struck : text;
}

struct CellPlace {
  std::size_t column = 0;  // from 1
  int row = 0;
};

CellPlace place_named(std::string_view name) {
  CellPlace place;
  for (; !name.empty() && name.front() >= 'A' && name.front() <= 'Z' && place.column < 20'000; name.remove_prefix(1))
    place.column = place.column * 26 + (name.front() - 'A' + 1);
  place.row = parse_number<int>(name).value_or(0);
  return place;
}

// Reads an .xlsx file, which is a ZIP archive of XML parts. Most cells refer to a table of shared strings.
class Workbook {
 public:
  explicit Workbook(std::string_view bytes) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    archive_.reset(source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr);
    if (!archive_) zip_source_free(source);
  }

  Outcome read_shared_strings() {
    const std::string path = "xl/sharedStrings.xml";
    if (!archive_ || zip_name_locate(archive_.get(), path.c_str(), ZIP_FL_NOCASE) < 0) return Done{};
    pugi::xml_document shared;
    if (const auto loaded = load(path, kMostXmlItemsOfASheet, shared); !loaded) return loaded;
    for (const pugi::xml_node item : elements(shared.document_element(), "si")) {
      if (!charge(sizeof(std::string) + strings_.emplace_back(rich_text(item)).size())) return too_many_cells();
    }
    return Done{};
  }

  Outcome read_styles() {
    const std::string path = "xl/styles.xml";
    if (zip_name_locate(archive_.get(), path.c_str(), ZIP_FL_NOCASE) < 0) return Done{};
    pugi::xml_document styles;
    if (const auto loaded = load(path, kMostXmlItemsOfASheet, styles); !loaded) return loaded;
    const auto fonts = elements(element(styles.document_element(), "fonts"), "font");
    for (const pugi::xml_node style : elements(element(styles.document_element(), "cellXfs"), "xf")) {
      const std::size_t font = style.attribute("fontId").as_uint();
      is_struck_style_.push_back(font < fonts.size() && is_struck_through(fonts[font]));
    }
    return Done{};
  }

  Outcome load(const std::string& path, std::size_t most_items, pugi::xml_document& into) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        archive_ ? zip_fopen(archive_.get(), path.c_str(), ZIP_FL_NOCASE) : nullptr, zip_fclose);
    const Error damaged{fmt::format("its part {} is missing or damaged", path)};
    std::string text;
    std::string block(1 << 16, '\0');
    for (zip_int64_t size = 1; size > 0;) {
      size = file ? zip_fread(file.get(), block.data(), block.size()) : -1;
      if (size < 0) return damaged;
      text.append(block.data(), static_cast<std::size_t>(size));
      if (text.size() > kMaxInputFile.count)
        return Error{fmt::format("its part {} unpacks to more than the limit of {}", path, to_string(kMaxInputFile))};
    }
    if (const auto within = check_xml_size(text, most_items); !within) return within;
    if (!into.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single)) return damaged;
    return Done{};
  }

  Result<std::vector<TableRow>> read_worksheet(const std::string& path) {
    pugi::xml_document content;
    if (const auto loaded = load(path, kMostXmlItemsOfASheet, content); !loaded) return loaded.error();
    const pugi::xml_node sheet = content.document_element();
    std::vector<TableRow> rows;
    for (const pugi::xml_node row : elements(element(sheet, "sheetData"), "row")) {
      TableRow read{row.attribute("r").as_int(rows.empty() ? 1 : rows.back().line + 1)};
      std::size_t column = 0;
      for (const pugi::xml_node cell : elements(row, "c")) {
        column = std::max(place_named(cell.attribute("r").value()).column, column + 1);
        if (column > kMostSheetColumns) break;
        if (!put(trim(replace_all(value_of(cell), "\u00A0", " ")), column, read)) return too_many_cells();
        const std::size_t style = cell.attribute("s").as_uint();
        if (style < is_struck_style_.size() && is_struck_style_[style] && read.cells.size() == column)
          read.struck_out.push_back(column - 1);
      }
      if (!charge(kBytesOfARow)) return too_many_cells();
      rows.push_back(std::move(read));
    }
    for (const pugi::xml_node merged : elements(element(sheet, "mergeCells"), "mergeCell")) {
      if (!fill_down(merged.attribute("ref").value(), rows)) return too_many_cells();
    }
    return rows;
  }

 private:
  static Error too_many_cells() {
    return Error{"the workbook's cells expand to more than the limit of " + to_string(kMaxExpandedCells)};
  }

  // `charge` counts memory against kMaxExpandedCells. It, `put` and `fill_down` return false once that is exceeded.
  bool charge(std::size_t bytes) { return (expanded_ += bytes) <= kMaxExpandedCells.count; }

  bool put(std::string_view value, std::size_t column, TableRow& row) {
    if (value.empty()) return true;
    const std::size_t added = std::max(row.cells.size() + 1, column) - row.cells.size();
    row.cells.resize(std::max(row.cells.size(), column));
    row.cells[column - 1] = value;
    return charge(added * sizeof(std::string) + value.size());
  }

  std::string value_of(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").value();
    const std::string_view value = element(cell, "v").child_value();
    if (value.empty() && type != "str" && !element(cell, "f").empty()) return std::string(kFormulaWithoutValue);
    if (type == "inlineStr") return rich_text(element(cell, "is"));
    if (type != "s")
      return std::string(type != "str" && value.ends_with(".0") ? value.substr(0, value.size() - 2) : value);
    const auto index = parse_number<std::size_t>(value);
    return index && *index < strings_.size() ? strings_[*index] : "#REF!";
  }

  // A merged cell, such as a switch's name beside all its ports, is stored only in its first row.
  bool fill_down(std::string_view range, std::vector<TableRow>& rows) {
    const CellPlace first = place_named(split(range, ':').front());
    const CellPlace last = place_named(split(range, ':').back());
    auto row = std::lower_bound(rows.begin(), rows.end(), first.row,
                                [](const TableRow& each, int line) { return each.line < line; });
    if (row == rows.end() || row->line != first.row || first.column == 0 || first.column > row->cells.size())
      return true;
    const std::string value = row->cells[first.column - 1];
    for (; row != rows.end() && row->line <= last.row; ++row) {
      if (!put(value, first.column, *row)) return false;
    }
    return true;
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  std::vector<std::string> strings_;
  std::vector<bool> is_struck_style_;
  std::size_t expanded_ = 0;
};

std::string path_of_worksheet(pugi::xml_node sheet, pugi::xml_node relations) {
  for (const pugi::xml_attribute id : sheet.attributes()) {
    if (!std::string_view(id.name()).ends_with(":id")) continue;
    const std::string target = relations.find_child_by_attribute("Id", id.value()).attribute("Target").value();
    return target.starts_with('/') ? target.substr(1) : "xl/" + target;
  }
  return "";
}

}  // namespace

void read_workbook(std::string_view bytes, const SheetOptions& options, Listing& listing) {
  Workbook workbook(bytes);
  pugi::xml_document index;
  pugi::xml_document relations;
  if (!workbook.load("xl/workbook.xml", kMostXmlItemsOfAnIndex, index) ||
      !workbook.load("xl/_rels/workbook.xml.rels", kMostXmlItemsOfAnIndex, relations))
    return listing.refuse(0, "it is a damaged workbook, or an archive of another kind; save it as .xlsx or CSV");
  if (const auto read = workbook.read_shared_strings(); !read) return listing.refuse(0, read.error().message);
  if (const auto read = workbook.read_styles(); !read) return listing.refuse(0, read.error().message);
  const std::string file = listing.sources.back();
  const auto sheets = elements(element(index.document_element(), "sheets"), "sheet");
  std::vector<std::string> titles;
  for (const pugi::xml_node sheet : sheets) {
    const std::string& title = titles.emplace_back(sheet.attribute("name").value());
    const bool is_chosen = lowercase(title) == lowercase(options.worksheet);
    if (!options.worksheet.empty() && !is_chosen) continue;
    listing.sources.push_back(fmt::format("{}[{}]", file, title.substr(0, 100)));
    const auto read = workbook.read_worksheet(path_of_worksheet(sheet, relations.document_element()));
    if (!read) return listing.refuse(0, read.error().message);
    const auto& rows = *read;
    const auto each_row = [&rows]() -> NextRow {
      return [&rows, next = std::size_t{0}](TableRow& row) mutable {
        if (next == rows.size()) return false;
        row = rows[next++];
        return true;
      };
    };
    const SheetHeader header = find_sheet_header(each_row(), options);
    const bool is_hidden = contains(lowercase(sheet.attribute("state").value()), "hidden");
    if (is_chosen || sheets.size() == 1 || (header.reading.header_score > 2 && !is_hidden)) {
      read_sheet(each_row(), header, options, listing);
    } else if (!rows.empty()) {
      listing.note(0, fmt::format("skipped, because it {}; --sheet reads it, and --map names its columns",
                                  is_hidden ? "is hidden" : "has no header row for cables"));
      listing.is_partial = listing.is_partial || (!is_hidden && header.reading.header_score > 0);
    }
  }
  if (listing.sources.back() == file)
    listing.refuse(0, fmt::format("there is no worksheet '{}'; it has {}", options.worksheet, join(titles, ", ")));
}

}  // namespace starctl
