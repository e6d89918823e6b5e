#include "inventory/import/sheet.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "core/escape.h"
#include "core/formats/decode_text.h"
#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/import/fill_down.h"
#include "inventory/import/patch_panels.h"
#include "inventory/import/row_status.h"
#include "inventory/import/sheet_cables.h"
#include "inventory/import/unread_cables.h"

namespace starctl {
namespace {

// A spreadsheet turns port 1/2 into a date. It saves that as text, such as 02-Jan, or as a count of days since 1900.
bool is_a_date(const std::string& port) {
  constexpr std::string_view kMonth = "(?:jan|feb|m[aä]r|mrz|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])";
  static const RE2 date(fmt::format(
      R"re((?i)[345]\d{{4}}|\d+(?:-|\. ?){0}(?:-\d+)?|{0}[- ]\d+|\d+[/.]\d+[/.]20\d\d|20\d\d[-/]\d+[-/]\d+|\d+月\d+日)re",
      kMonth));
  return port.size() >= 5 && (is_digit(port[0]) || port[3] == '-' || port[3] == ' ') && RE2::FullMatch(port, date);
}

// What people and spreadsheets write where a cell has no value.
bool is_placeholder(const std::string& cell) {
  // Dashes alone may also be the rule under a Markdown table's header.
  if (cell.find_first_not_of("-:") == std::string::npos) return true;
  if (is_digit(cell.back())) return false;
  const std::string text = lowercase(cell);
  return equals_any(text, {"—", "–", "/", "?", "#n/a", "#nv", "#ref!", "#value!"}) ||
         equals_any(text, {"n/a", "n.a.", "nc", "n.c.", "n/c", "tba", "tbc", "tbd"}) ||
         equals_any(text, {"none", "spare", "not connected", "not used", "unused", "future", "reserved"}) ||
         equals_any(text, {"nicht belegt", "frei", "offen", "reserve"}) ||
         equals_any(text, {"无", "無", "空", "待定", "备用", "備用", "预留", "預留"});
}

// Chinese keyboards type full-width letters and digits, and some programs write the number 12 as 12.0.
void tidy_name(std::string& cell) {
  const auto has = [&](std::string_view start_of_letter) { return contains(cell, start_of_letter); };
  if (!is_ascii(cell) && (has("\xEF\xBC") || has("\xEF\xBD") || has("\u3000")))
    cell = std::string(trim(with_plain_letters(cell)));
  if (!is_ascii(cell)) cell = with_plain_hyphens(cell);
  if (cell.ends_with(".0") && std::all_of(cell.begin(), cell.end() - 2, is_digit)) cell.resize(cell.size() - 2);
}

// Detects a stray quote, such as a ditto mark or an inch sign, that made one cell swallow the following rows.
bool swallows_other_rows(const TableRow& row) {
  const auto least = std::max<std::ptrdiff_t>(std::ssize(row.cells) - 2, 3);
  return std::ranges::any_of(row.cells, [&](const std::string& cell) {
    const auto rest = std::string_view(cell).substr(std::min(cell.find('\n'), cell.size()));
    const auto separators = {',', ';', '\t', '|'};
    // If the cell started with the line break, trimming removed it, and the cell is exactly one row.
    const bool is_one_row = rest.empty() && cell.size() > 12 && !contains(cell, ", ") && !contains(cell, "; ") &&
                            cell.find_last_of(",;|") == cell.size() - 1;
    const std::string_view text = is_one_row ? cell : rest;
    return std::ranges::any_of(separators, [&](char each) { return std::ranges::count(text, each) >= least; });
  });
}

TableAccount account_of(const SheetHeader& header, const std::string& source) {
  TableAccount table{source, header.row.line};
  std::size_t width = header.headings.size();
  for (const auto& [field, column] : *header.reading.columns) width = std::max(width, column + 1);
  for (std::size_t i = 0; i < width; ++i) {
    const auto used = std::ranges::find(*header.reading.columns, i, &SheetColumns::value_type::second);
    ColumnAccount column{i + 1, i < header.headings.size() ? header.headings[i] : "",
                         std::string(used == header.reading.columns->end() ? "" : name_of(used->first))};
    if (!column.heading.empty() || !column.field.empty()) table.columns.push_back(std::move(column));
  }
  return table;
}

// Reads the rows under one header.
class SheetTable {
 public:
  SheetTable(SheetHeader header, const SheetOptions& options, Listing& listing)
      : header_(std::move(header)),
        options_(options),
        listing_(listing),
        account_(account_of(header_, listing.sources.back())),
        cables_(header_.reading, listing),
        statuses_(listing),
        unread_(header_, listing) {
    for (const auto& [field, column] : *header_.reading.columns) places_.at(index_of(field)) = column;
  }

  // Returns the header of the next table, if this row is one.
  std::optional<SheetHeader> add(const TableRow& row) {
    if (row.unclosed_quote || swallows_other_rows(row)) {
      listing_.refuse(row.line, row.unclosed_quote
                                    ? "a quote opens in this row and never closes"
                                    : "a quote opens in this row and swallows the rows below; remove it, or double it");
      return std::nullopt;
    }
    take_cells(row);
    if (std::ranges::all_of(row.cells, &std::string::empty) || repeats_header(row)) return std::nullopt;
    if (row.line < header_.row.line) {
      if (!row_.port(0).empty() && !row_.port(1).empty())
        listing_.note(row.line, "it is above the header, and was skipped");
    } else if (auto next = header_in(row)) {
      return next;
    } else {
      add_cable_row(row);
    }
    return std::nullopt;
  }

  void finish() {
    cables_.finish();
    statuses_.finish();
    for (std::size_t end = 0; end < 2; ++end) {
      const auto line = fill_down_.lone_blank(end);
      if (!line) continue;
      report_incomplete(*line, std::string(name_of(of_end(SheetField::a_device, end))));
      std::erase_if(listing_.cables, [&](const ListedCable& cable) {
        return cable.line == line && cable.source + 1 == listing_.sources.size();
      });
    }
    if (fill_down_.filled() > 0)
      listing_.note(0, counted(fill_down_.filled(), "blank device cell takes", "blank device cells take") +
                           " the name above, as merged cells do");
    report_lone_cells();
    listing_.account.tables.push_back(std::move(account_));
  }

 private:
  void take_cells(const TableRow& row) {
    row_.line = row.line;
    row_.is_filled_down = {};
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const auto place = places_.at(i);
      std::string& cell = row_.cells.at(i);
      cell.clear();
      if (place && *place < row.cells.size()) cell = row.cells[*place];
      if (!cell.empty() && (i <= index_of(SheetField::b_leg) || i == index_of(SheetField::leg))) tidy_name(cell);
    }
    for (const SheetField field :
         {SheetField::a_leg, SheetField::b_leg, SheetField::leg, SheetField::a_rack, SheetField::b_rack}) {
      if (is_placeholder(row_[field])) row_[field].clear();
    }
    for (std::size_t end = 0; end < 2; ++end) {
      std::string& device = row_[of_end(SheetField::a_device, end)];
      std::string& slot = row_[of_end(SheetField::a_slot, end)];
      std::string& port = row_[of_end(SheetField::a_port, end)];
      if (const auto colon = device.find(':');
          colon != std::string::npos && !places_.at(index_of(SheetField::a_port))) {
        port = trim(std::string_view(device).substr(colon + 1));
        device = std::string(trim(std::string_view(device).substr(0, colon)));
      }
      if (is_placeholder(slot)) slot.clear();
      // A card with one port may be named by its slot alone.
      if (!slot.empty() && !is_digit(slot[0]) && is_placeholder(port) && !is_placeholder(row_.port(1 - end)))
        port = slot;
    }
  }

  bool repeats_header(const TableRow& row) const {
    const auto same = [&](SheetField field) {
      const std::size_t place = places_.at(index_of(field)).value_or(0);
      return place < header_.row.cells.size() && place < row.cells.size() &&
             row.cells[place].size() == header_.row.cells[place].size() &&
             lowercase(row.cells[place]) == lowercase(header_.row.cells[place]);
    };
    return row.cells == header_.upper_row.cells ||
           (same(SheetField::a_device) && same(SheetField::b_device) &&
            (!places_.at(index_of(SheetField::a_port)) || row_.port(0).empty() || same(SheetField::a_port)));
  }

  // A cable's row has a digit in its port cells. A header has none, or numbers the two ends.
  std::optional<SheetHeader> header_in(const TableRow& row) {
    const bool has_digits = has_digit(row_.port(0)) || has_digit(row_.port(1));
    const auto numbers_the_ends = [](const std::string& a, const std::string& b) {
      return a.size() == b.size() && contains(a, "1") && replace_all(a, "1", "2") == b;
    };
    if (has_digits &&
        !(numbers_the_ends(row_.port(0), row_.port(1)) && numbers_the_ends(row_.device(0), row_.device(1))))
      return std::nullopt;
    const HeaderReading own = read_header(row.cells, {});
    // "leaf1,Port 1,leaf2,Port 2" is a cable.
    if (own.header_score < 4 || (has_digits && (names_a_switch(row_.device(0)) || names_a_host(row_.device(0)))))
      return std::nullopt;
    return SheetHeader{row, read_header(row.cells, options_.columns), {}, row.cells};
  }

  void add_cable_row(const TableRow& row) {
    if (row_.device(0).starts_with('#') && !is_placeholder(row_.device(0)) && row_.device(0) != kFormulaWithoutValue)
      return listing_.note(row.line, "skipped, because it is commented out");
    fill_down_.fill(row_);
    const std::size_t struck = struck_cells(row);
    if (struck > 1 || statuses_.is_out_of_service(row_))
      return listing_.set_apart(Aside::out_of_service, row.line, row_.ends());
    if (struck == 1)
      return listing_.refuse(row.line, "one cell is struck through; strike out the whole row, or none of it");
    if (const auto purpose = purpose_by_type()) return listing_.set_apart(*purpose, row.line, row_.ends());
    if (!is_complete(row)) return;
    for (std::size_t i = 0; !has_examples_ && i < account_.columns.size(); ++i) {
      ColumnAccount& column = account_.columns[i];
      if (column.number <= row.cells.size()) column.example = row.cells[column.number - 1];
    }
    has_examples_ = true;
    unread_.check(row);
    cables_.add(row_);
  }

  std::size_t struck_cells(const TableRow& row) const {
    const auto devices_and_ports = std::span(places_).first(index_of(SheetField::b_port) + 1);
    return std::ranges::count_if(row.struck_out, [&](std::size_t column) {
      return std::ranges::count(devices_and_ports, std::optional(column)) > 0;
    });
  }

  std::optional<Aside> purpose_by_type() {
    const auto [known, is_new] =
        purposes_.try_emplace(row_[SheetField::medium] + row_[SheetField::a_type] + row_[SheetField::b_type]);
    auto& [by_medium, by_termination] = known->second;
    if (is_new) {
      by_medium = purpose_of_kind(row_[SheetField::medium]);
      by_termination = purpose_of_termination(row_[SheetField::a_type]);
      if (!by_termination) by_termination = purpose_of_termination(row_[SheetField::b_type]);
    }
    // A cable of the type "management" may be in a plane of its own, which a later step decides.
    const bool has_own_plane = by_medium == Aside::management && !row_[SheetField::plane].empty();
    return by_medium && !has_own_plane && purpose_of_medium(row_) ? by_medium : by_termination;
  }

  bool is_complete(const TableRow& row) {
    std::vector<std::string> missing_fields;
    for (std::size_t end = 0; end < 2; ++end) {
      if (is_placeholder(row_.device(end))) missing_fields.emplace_back(name_of(of_end(SheetField::a_device, end)));
      if (is_placeholder(row_.port(end))) missing_fields.emplace_back(name_of(of_end(SheetField::a_port, end)));
      if (row_.device(end) == kFormulaWithoutValue || row_.port(end) == kFormulaWithoutValue) {
        listing_.refuse(row.line, "a formula has no value; open the workbook in a spreadsheet, and save it again");
        return false;
      }
      if (is_a_date(row_.port(end)))
        listing_.refuse(
            row.line, fmt::format("port '{}' has been turned into a date; format its column as text, and type it again",
                                  row_.port(end)));
    }
    if (missing_fields.empty()) return true;
    if (missing_fields.size() >= 3) {
      const std::string own = row_.device(0) + row_.port(0) + row_.device(1) + row_.port(1);
      if (own.empty()) fill_down_.interrupt();
      lone_cells_.emplace_back(row.line, own.empty() ? std::string(trim(join(row.cells, " "))) : own);
    } else if (const auto purpose = purpose_of_row(row_)) {
      listing_.set_apart(*purpose, row.line, row_.ends());
    } else {
      report_incomplete(row.line, join(missing_fields, " or "));
    }
    return false;
  }

  void report_incomplete(int line, const std::string& missing) {
    if (options_.skip_incomplete) return listing_.note(line, "skipped, because it has no " + missing);
    listing_.refuse(
        line, fmt::format("the row has no {}; complete it, or leave such rows out with --skip-incomplete", missing));
  }

  void report_lone_cells() {
    std::set<std::string> devices;
    for (std::size_t i = 0; !lone_cells_.empty() && i < listing_.devices.size(); ++i)
      devices.insert(lowercase(listing_.devices[i].name));
    for (const auto& [line, text] : lone_cells_) {
      const bool is_device = devices.contains(lowercase(text)) && !options_.skip_incomplete;
      if (is_device)
        listing_.refuse(line,
                        fmt::format("the row names {} and nothing else; --skip-incomplete skips such rows", text));
      if (!is_device) listing_.note(line, fmt::format("skipped, because it contains no cable: {}", text.substr(0, 80)));
    }
  }

  SheetHeader header_;
  const SheetOptions& options_;
  Listing& listing_;
  TableAccount account_;
  bool has_examples_ = false;
  SheetCables cables_;
  RowStatuses statuses_;
  UnreadCables unread_;
  FillDown fill_down_;
  std::array<std::optional<std::size_t>, enum_names(SheetField{}).size()> places_{};
  CableRow row_;
  std::vector<std::pair<int, std::string>> lone_cells_;  // rows with at most one device or port, by line
  std::unordered_map<std::string, std::pair<std::optional<Aside>, std::optional<Aside>>>
      purposes_;  // by type and by termination
};

}  // namespace

void read_sheet(const NextRow& next, const SheetHeader& header, const SheetOptions& options, Listing& listing) {
  if (!header.reading.columns) return listing.refuse(header.row.line, header.reading.columns.error().message);
  auto table = std::make_unique<SheetTable>(header, options, listing);
  for (TableRow row; next(row);) {
    auto another = table->add(row);
    if (!another) continue;
    if (!another->reading.columns)
      return listing.refuse(row.line, "another table starts here: " + another->reading.columns.error().message);
    table->finish();
    table = std::make_unique<SheetTable>(std::move(*another), options, listing);
  }
  table->finish();
}

}  // namespace starctl
