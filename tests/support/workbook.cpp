#include "tests/support/workbook.h"

#include <zip.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/escape.h"
#include "core/formats/csv.h"
#include "core/text.h"
#include "tests/support/scratch.h"

namespace starctl {
namespace {

constexpr std::string_view kOfficeSchemas = "http://schemas.openxmlformats.org/";

std::string column_letters(std::size_t column) {
  return (column < 26 ? "" : column_letters(column / 26 - 1)) + static_cast<char>('A' + column % 26);
}

std::string spreadsheet_part(std::string_view root, std::string_view content) {
  return fmt::format("<{0} xmlns='{1}spreadsheetml/2006/main' xmlns:r='{1}officeDocument/2006/relationships'>{2}</{0}>",
                     root, kOfficeSchemas, content);
}

std::string worksheet_part(const Worksheet& sheet, std::vector<std::string>& strings) {
  std::string xml = "<sheetData>";
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    xml += fmt::format("<row r='{}'>", row + 1);
    for (std::size_t column = 0; column < sheet.rows[row].size(); ++column) {
      const std::string& value = sheet.rows[row][column];
      if (value.empty()) continue;
      const std::string place = column_letters(column) + fmt::to_string(row + 1);
      const bool is_number = std::ranges::all_of(value, is_digit) && (value == "0" || value[0] != '0');
      xml += fmt::format("<c r='{}' s='{}' t='{}'><v>{}</v></c>", place, std::ranges::count(sheet.struck_out, place),
                         is_number ? "n" : "s", is_number ? value : fmt::to_string(strings.size()));
      if (!is_number) strings.push_back(fmt::format("<si><t xml:space='preserve'>{}</t></si>", markup_text(value)));
    }
    xml += "</row>";
  }
  xml += "</sheetData>";
  std::string merged;
  for (const std::string& range : sheet.merged) merged += fmt::format("<mergeCell ref='{}'/>", range);
  return spreadsheet_part("worksheet",
                          merged.empty() ? xml : fmt::format("{}<mergeCells>{}</mergeCells>", xml, merged));
}

std::string zip_of(const std::map<std::string, std::string>& parts) {
  const Scratch scratch;
  zip_t* archive = zip_open((scratch / "parts.zip").c_str(), ZIP_CREATE, nullptr);
  if (archive == nullptr) throw std::runtime_error("cannot make a workbook");
  for (const auto& [path, content] : parts)
    zip_file_add(archive, path.c_str(), zip_source_buffer(archive, content.data(), content.size(), 0), 0);
  if (zip_close(archive) != 0) throw std::runtime_error("cannot write a workbook");
  return contents_of(scratch / "parts.zip");
}

}  // namespace

std::string xlsx_of(const std::vector<Worksheet>& sheets) {
  std::map<std::string, std::string> parts;
  std::string types;
  std::string relations;
  const auto relation = [](std::string_view id, std::string_view kind, std::string_view target) {
    return fmt::format("<Relationship Id='{}' Type='{}officeDocument/2006/relationships/{}' Target='{}'/>", id,
                       kOfficeSchemas, kind, target);
  };
  const auto add = [&](const std::string& id, std::string_view kind, std::string content) {
    parts[fmt::format("xl/{}.xml", id)] = std::move(content);
    types += fmt::format(
        "<Override PartName='/xl/{}.xml' "
        "ContentType='application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml'/>",
        id, kind);
    if (id != "workbook") relations += relation(id, kind, id + ".xml");
  };
  std::vector<std::string> strings;
  std::string index;
  for (std::size_t i = 0; i < sheets.size(); ++i) {
    add(fmt::format("sheet{}", i + 1), "worksheet", worksheet_part(sheets[i], strings));
    index += fmt::format("<sheet name='{0}' sheetId='{1}' state='{2}' r:id='sheet{1}'/>", markup_text(sheets[i].name),
                         i + 1, sheets[i].is_hidden ? "hidden" : "visible");
  }
  add("sharedStrings", "sharedStrings", spreadsheet_part("sst", join(strings, "")));
  add("styles", "styles",
      spreadsheet_part("styleSheet",
                       "<fonts><font/><font><strike/></font></fonts><fills><fill/></fills><borders><border/>"
                       "</borders><cellXfs><xf fontId='0'/><xf fontId='1'/></cellXfs>"));
  add("workbook", "sheet.main", spreadsheet_part("workbook", fmt::format("<sheets>{}</sheets>", index)));
  const auto relations_part = [](std::string_view content) {
    return fmt::format("<Relationships xmlns='{}package/2006/relationships'>{}</Relationships>", kOfficeSchemas,
                       content);
  };
  parts["xl/_rels/workbook.xml.rels"] = relations_part(relations);
  parts["_rels/.rels"] = relations_part(relation("workbook", "officeDocument", "xl/workbook.xml"));
  parts["[Content_Types].xml"] = fmt::format(
      "<Types xmlns='{}package/2006/content-types'><Default Extension='rels' "
      "ContentType='application/vnd.openxmlformats-package.relationships+xml'/>{}</Types>",
      kOfficeSchemas, types);
  return zip_of(parts);
}

std::vector<std::vector<std::string>> rows_of_csv(const std::string& text) {
  std::vector<std::vector<std::string>> rows;
  CsvRows reader(text, ',');
  for (TableRow row; reader.next(row);) rows.push_back(row.cells);
  return rows;
}

}  // namespace starctl
