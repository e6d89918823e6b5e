#include "inventory/import/sheet.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/text.h"
#include "inventory/import/patch_panels.h"

namespace starctl {
namespace {

// 200000 means Mb/s, while 200 and 1600 mean Gb/s. In "200G HDR", the first word is used.
std::optional<Speed> sheet_speed(std::string_view cell) {
  if (const auto number = parse_number<double>(cell); number && *number > 0 && *number < 1e7)
    return Speed{static_cast<std::uint64_t>(*number < 1000 || *number == 1600 ? *number * 1000 : *number)};
  for (const auto text : {cell, split_words(cell).front()}) {
    if (const auto speed = parse_speed(text)) return *speed;
  }
  return std::nullopt;
}

// A spreadsheet turns port 1/2 into a date. It saves that as text, such as 02-Jan, or as a count of days since 1900.
bool is_a_date(const std::string& port) {
  if (port.size() < 5 || port.size() > 10) return false;
  const std::string plain = lowercase(port);
  const auto months = {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"};
  const auto has_month = [&](const char* month) {
    return plain.ends_with(fmt::format("-{}", month)) || plain.starts_with(fmt::format("{}-", month));
  };
  const auto serial = parse_number<int>(port).value_or(0);
  return (serial > 30'000 && serial < 60'000) || (contains(plain, "-") && std::ranges::any_of(months, has_month)) ||
         matches_wildcard(plain, "*/*/20??") || matches_wildcard(plain, "20?\?-?\?-??");
}

bool is_placeholder(const std::string& cell) {
  if (cell.size() > 6) return false;
  const std::string plain = lowercase(cell);
  return plain.empty() || plain == "-" || plain == "\u2014" || plain == "n/a" || plain == "#n/a" || plain == "#ref!" ||
         plain == "tbd" || plain == "?" || plain == "none" || plain == "spare" || plain == "unused";
}

bool has_digit(const std::string& cell) { return cell.find_first_of("0123456789") != std::string::npos; }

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

void note_unread_table(const SheetHeader& header, Listing& listing) {
  auto others = header.row.cells;
  for (const auto& [field, column] : *header.reading.columns) {
    if (column < others.size()) others[column].clear();
  }
  if (read_header(others, {}).header_score < 4) return;
  listing.note(header.row.line,
               "other columns contain a second table of cables, which is left out; move it below the first");
  listing.is_partial = true;
}

class SheetRows {
 public:
  SheetRows(const SheetHeader& header, const SheetOptions& options, Listing& listing)
      : header_(header), options_(options), listing_(listing) {
    use_columns(*header.reading.columns);
  }

  void add(const TableRow& row) {
    row_ = &row;
    if (row.unclosed_quote) return listing_.refuse(row.line, "a quote opens in this row and never closes");
    if (swallows_other_rows(row))
      return listing_.refuse(row.line,
                             "a quote opens in this row and swallows the rows below; remove it, or double it");
    if (std::ranges::all_of(row.cells, [](const auto& each) { return each.empty(); }) || repeats_header() ||
        starts_another_table())
      return;
    std::array<Patch::End, 2> ends = {end_in(0), end_in(1)};
    if (row.line < header_.row.line) {
      if (!ends[0].port.empty() && !ends[1].port.empty())
        listing_.note(row.line, "it is above the header, and was skipped");
      return;
    }
    if (ends[0].device.starts_with('#') && !is_placeholder(ends[0].device))
      return listing_.note(row.line, "skipped, because it is commented out");
    if (!is_complete(ends)) return;
    if (ends[0].kind == Termination::other || ends[1].kind == Termination::other || is_out_of_service())
      return listing_.note(row.line, "skipped, because it is not a network cable in service");
    if (ends[0].kind != Termination::interface || ends[1].kind != Termination::interface)
      return patches_.push_back({std::move(ends), cell(SheetField::label), row.line});
    ListedCable& cable = listing_.add(port_from(ends[0], 0), port_from(ends[1], 1), row.line);
    cable.speed = speed();
    cable.plane = cell(SheetField::plane);
    cable.label = cell(SheetField::label);
    cable.rack = cell(SheetField::rack);
  }

  void finish() {
    add_through_panels(patches_, listing_);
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

 private:
  const std::string& cell(SheetField field) const {
    static const std::string blank;
    const auto place = places_.at(index_of(field));
    return place && *place < row_->cells.size() ? row_->cells[*place] : blank;
  }

  void use_columns(const SheetColumns& columns) {
    places_ = {};
    for (const auto& [field, column] : columns) places_.at(index_of(field)) = column;
  }

  bool is_out_of_service() const {
    const std::string status = lowercase(cell(SheetField::status));
    const std::string medium = lowercase(cell(SheetField::medium));
    return status.starts_with("decommission") || status == "removed" || status == "deleted" ||
           status.starts_with("cancel") || medium == "power" || medium == "console";
  }

  // A cable's row has a digit in its port cells, and a header rarely does.
  bool starts_another_table() {
    if (row_->line <= header_.row.line || has_digit(cell(SheetField::a_port)) || has_digit(cell(SheetField::b_port)) ||
        read_header(row_->cells, {}).header_score < 4)
      return false;
    const auto columns = read_header(row_->cells, options_.columns).columns;
    if (columns) use_columns(*columns);
    if (!columns) listing_.refuse(row_->line, "another table starts here: " + columns.error().message);
    return true;
  }

  bool repeats_header() const {
    const auto same = [&](SheetField field) {
      const std::size_t place = places_.at(index_of(field)).value_or(0);
      return place < header_.row.cells.size() && cell(field).size() == header_.row.cells[place].size() &&
             lowercase(cell(field)) == lowercase(header_.row.cells[place]);
    };
    return same(SheetField::a_device) && same(SheetField::b_device) &&
           (cell(SheetField::a_port).empty() || same(SheetField::a_port));
  }

  Patch::End end_in(std::size_t end) const {
    const std::string& type = cell(of_end(SheetField::a_type, end));
    Patch::End found{cell(of_end(SheetField::a_device, end)), cell(of_end(SheetField::a_port, end)),
                     type.empty() ? Termination::interface : termination_named(type)};
    if (const auto colon = found.device.find(':');
        colon != std::string::npos && !places_.at(index_of(SheetField::a_port))) {
      found.port = trim(std::string_view(found.device).substr(colon + 1));
      found.device = std::string(trim(std::string_view(found.device).substr(0, colon)));
    }
    return found;
  }

  bool is_complete(const std::array<Patch::End, 2>& ends) {
    std::vector<std::string> missing_fields;
    for (std::size_t end = 0; end < 2; ++end) {
      if (is_placeholder(ends.at(end).device)) missing_fields.emplace_back(name_of(of_end(SheetField::a_device, end)));
      if (is_placeholder(ends.at(end).port)) missing_fields.emplace_back(name_of(of_end(SheetField::a_port, end)));
      if (ends.at(end).device == kFormulaWithoutValue || ends.at(end).port == kFormulaWithoutValue) {
        listing_.refuse(row_->line, "a formula has no value; open the workbook in a spreadsheet, and save it again");
        return false;
      }
      if (is_a_date(ends.at(end).port))
        listing_.refuse(
            row_->line,
            fmt::format("port '{}' has been turned into a date; format its column as text, and type it again",
                        ends.at(end).port));
    }
    if (missing_fields.size() >= 3) {
      const std::string own = ends[0].device + ends[0].port + ends[1].device + ends[1].port;
      lone_cells_.emplace_back(row_->line, own.empty() ? std::string(trim(join(row_->cells, " "))) : own);
    } else if (!missing_fields.empty() && options_.skip_incomplete) {
      listing_.note(row_->line, "skipped, because it has no " + join(missing_fields, " or "));
    } else if (!missing_fields.empty()) {
      listing_.refuse(row_->line, fmt::format("the row has no {}; --skip-incomplete skips such rows",
                                              join(missing_fields, " or ")));
    }
    return missing_fields.empty();
  }

  Port port_from(Patch::End& end, std::size_t side) {
    const std::string& address = cell(of_end(SheetField::a_address, side));
    Port port{listing_.device(end.device), std::move(end.port),
              address.empty() ? std::nullopt : parse_interface_address(address)};
    if (!address.empty() && !port.address)
      listing_.note(row_->line, fmt::format("'{}' is not an IPv4 address, and is left out", address));
    if (const std::string& rack = cell(of_end(SheetField::a_rack, side));
        !rack.empty() && listing_[port.device].rack.empty())
      listing_[port.device].rack = rack;
    return port;
  }

  std::optional<Speed> speed() {
    const std::string& text = cell(SheetField::speed);
    if (text.empty()) return std::nullopt;
    const auto [known, is_new] = speeds_.try_emplace(text);
    if (is_new) known->second = sheet_speed(text);
    if (is_new && !known->second)
      listing_.note(row_->line, fmt::format("'{}' is not a speed, and is left out here and below", text));
    if (is_new && !listing_.transport && matches_wildcard(lowercase(text), "*dr*") &&
        !contains(lowercase(text), "dr4") && !contains(lowercase(text), "dr8"))
      listing_.transport = Transport::infiniband;  // HDR, NDR and so on; DR4 and DR8 are types of optics
    return known->second;
  }

  const SheetHeader& header_;
  const SheetOptions& options_;
  Listing& listing_;
  std::array<std::optional<std::size_t>, enum_names(SheetField{}).size()> places_{};
  const TableRow* row_ = nullptr;
  std::vector<Patch> patches_;
  std::vector<std::pair<int, std::string>> lone_cells_;  // rows with at most one device or port, by line
  std::map<std::string, std::optional<Speed>> speeds_;
};

}  // namespace

SheetHeader find_sheet_header(const NextRow& next, const SheetOptions& options) {
  constexpr int kMostTitleRows = 50;
  constexpr int kMinHeaderScore = 2;
  SheetHeader best;
  const auto score = [](const HeaderReading& reading) { return reading.header_score * 2 + (reading.columns ? 1 : 0); };
  TableRow row;
  for (int count = 0; count < kMostTitleRows && next(row); ++count) {
    HeaderReading reading = read_header(row.cells, options.columns);
    // "leaf1" and "spine1" would pass for headings.
    const bool is_a_cable = reading.header_score < 3 && std::ranges::count_if(row.cells, has_digit) >= 4;
    if (is_a_cable || reading.header_score < kMinHeaderScore || score(reading) <= score(best.reading)) continue;
    best = {row, std::move(reading)};
  }
  // If --map gave only column numbers, there may be no header. A digit in the port column means the row is a cable.
  const auto is_number = [](const auto& choice) { return parse_number<int>(choice.second).has_value(); };
  if (best.reading.columns && options.columns.contains(SheetField::a_port) &&
      std::ranges::all_of(options.columns, is_number) &&
      has_digit(best.row.cells[best.reading.columns->at(SheetField::a_port)]) &&
      read_header(best.row.cells, {}).header_score < 4)
    best.row = {};
  return best;
}

void read_sheet(const NextRow& next, const SheetHeader& header, const SheetOptions& options, Listing& listing) {
  if (!header.reading.columns) return listing.refuse(header.row.line, header.reading.columns.error().message);
  note_unread_table(header, listing);
  SheetRows rows(header, options, listing);
  for (TableRow row; next(row);) rows.add(row);
  rows.finish();
}

void read_csv_sheet(std::string_view text, const SheetOptions& options, Listing& listing) {
  const auto rows_of = [text](char separator) -> NextRow {
    return [rows = CsvRows(text, separator)](TableRow& row) mutable { return rows.next(row); };
  };
  SheetHeader best;
  char chosen = ',';
  for (const char separator : {',', ';', '\t', '|'}) {
    SheetHeader header = find_sheet_header(rows_of(separator), options);
    if (header.reading.header_score <= best.reading.header_score) continue;
    best = std::move(header);
    chosen = separator;
  }
  listing.cables.reserve(listing.cables.size() + count_newlines(text) + 1);
  read_sheet(rows_of(chosen), best, options, listing);
  std::size_t comments = text.starts_with("# ") ? 1 : 0;
  for (auto at = text.find("\n# "); at != std::string_view::npos; at = text.find("\n# ", at + 1)) ++comments;
  if (comments > 0)
    listing.note(0, counted(comments, "line starts", "lines start") + " with '# ', and so counts as a comment");
}

}  // namespace starctl
