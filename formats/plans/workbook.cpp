#include <pugixml.hpp>
#include <zip.h>

#include <algorithm>
#include <memory>

#include "core/text.h"
#include "formats/plans/sheet.h"
#include "inventory/loader.h"

namespace starctl {
namespace {

constexpr std::size_t kMostSheetColumns = 256;

// Some writers give every element a prefix.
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

std::string rich_text(pugi::xml_node node) {
  std::string text = element(node, "t").child_value();
  for (const pugi::xml_node run : elements(node, "r")) text += element(run, "t").child_value();
  return text;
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

class Workbook {
 public:
  explicit Workbook(std::string_view bytes) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    archive_.reset(source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr);
    if (!archive_) zip_source_free(source);
    pugi::xml_document shared;
    if (!load("xl/sharedStrings.xml", shared)) return;
    for (const pugi::xml_node item : elements(shared.document_element(), "si")) strings_.push_back(rich_text(item));
  }

  bool load(const std::string& path, pugi::xml_document& into) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        archive_ ? zip_fopen(archive_.get(), path.c_str(), ZIP_FL_NOCASE) : nullptr, zip_fclose);
    std::string text;
    std::string block(1 << 16, '\0');
    while (file && text.size() <= kMaxInputFile.count) {
      const zip_int64_t size = zip_fread(file.get(), block.data(), block.size());
      if (size <= 0)
        return size == 0 &&
               into.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
      text.append(block.data(), static_cast<std::size_t>(size));
    }
    return false;
  }

  std::vector<TableRow> rows_of(pugi::xml_node sheet) const {
    std::vector<TableRow> rows;
    for (const pugi::xml_node row : elements(element(sheet, "sheetData"), "row")) {
      TableRow read{row.attribute("r").as_int(rows.empty() ? 1 : rows.back().line + 1)};
      for (const pugi::xml_node cell : elements(row, "c")) {
        const std::size_t column = std::max(place_named(cell.attribute("r").value()).column, read.cells.size() + 1);
        if (column > kMostSheetColumns) break;
        read.cells.resize(column);
        read.cells.back() = trim(replace_all(value_of(cell), "\u00A0", " "));
      }
      rows.push_back(std::move(read));
    }
    for (const pugi::xml_node merged : elements(element(sheet, "mergeCells"), "mergeCell"))
      fill_down(merged.attribute("ref").value(), rows);
    return rows;
  }

 private:
  std::string value_of(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").value();
    const std::string_view value = element(cell, "v").child_value();
    if (value.empty() && type != "str" && !element(cell, "f").empty()) return std::string(kUnworkedFormula);
    if (type == "inlineStr") return rich_text(element(cell, "is"));
    if (type != "s")
      return std::string(type != "str" && value.ends_with(".0") ? value.substr(0, value.size() - 2) : value);
    const auto index = parse_number<std::size_t>(value);
    return index && *index < strings_.size() ? strings_[*index] : "#REF!";
  }

  // A switch's name, merged over all of its rows, is stored in the first alone.
  static void fill_down(std::string_view range, std::vector<TableRow>& rows) {
    const CellPlace first = place_named(split(range, ':').front());
    const CellPlace last = place_named(split(range, ':').back());
    auto row = std::lower_bound(rows.begin(), rows.end(), first.row,
                                [](const TableRow& each, int line) { return each.line < line; });
    if (row == rows.end() || row->line != first.row || first.column == 0 || first.column > row->cells.size()) return;
    const std::string value = row->cells[first.column - 1];
    for (; row != rows.end() && row->line <= last.row; ++row) {
      row->cells.resize(std::max(row->cells.size(), first.column));
      row->cells[first.column - 1] = value;
    }
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  std::vector<std::string> strings_;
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
  const Workbook workbook(bytes);
  pugi::xml_document index;
  pugi::xml_document relations;
  if (!workbook.load("xl/workbook.xml", index) || !workbook.load("xl/_rels/workbook.xml.rels", relations))
    return listing.refuse(0, "it is a damaged workbook, or an archive of another kind; save it as .xlsx or CSV");
  const std::string file = listing.sources.back();
  const auto sheets = elements(element(index.document_element(), "sheets"), "sheet");
  std::vector<std::string> titles;
  for (const pugi::xml_node sheet : sheets) {
    const std::string& title = titles.emplace_back(sheet.attribute("name").value());
    const bool is_chosen = lowercase(title) == lowercase(options.worksheet);
    if (!options.worksheet.empty() && !is_chosen) continue;
    listing.sources.push_back(concat(file, '[', title, ']'));
    pugi::xml_document content;
    if (!workbook.load(path_of_worksheet(sheet, relations.document_element()), content))
      return listing.refuse(0, "the worksheet is damaged or too large");
    const auto rows = workbook.rows_of(content.document_element());
    const auto each_row = [&rows]() -> NextRow {
      return [&rows, next = std::size_t{0}](TableRow& row) mutable {
        return next < rows.size() && (row = rows[next++], true);
      };
    };
    const SheetHeader header = find_sheet_header(each_row(), options);
    const bool is_hidden = contains(lowercase(sheet.attribute("state").value()), "hidden");
    if (is_chosen || sheets.size() == 1 || (header.reading.likeness > 2 && !is_hidden)) {
      read_sheet(each_row(), header, options, listing);
    } else if (!rows.empty()) {
      listing.note(0, concat("passed over, as it ", is_hidden ? "is hidden" : "has no header of cables",
                             "; --sheet reads it, and --map names its columns"));
      listing.is_partial = listing.is_partial || (!is_hidden && header.reading.likeness > 0);
    }
  }
  if (listing.sources.back() == file)
    listing.refuse(0, concat("there is no worksheet '", options.worksheet, "'; it has ", join(titles, ", ")));
}

}  // namespace starctl
