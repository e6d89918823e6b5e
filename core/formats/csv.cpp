#include "core/formats/csv.h"

#include <algorithm>
#include <future>
#include <optional>

#include "core/formats/decode_text.h"
#include "core/text.h"

namespace starctl {
namespace {

constexpr int kHeaderSearchLines = 50;
// A spreadsheet would run a cell that starts with one of these, unless an apostrophe comes first.
constexpr std::string_view kFormulaStarts = "=+-@'";

std::string comparable(std::string_view heading) {
  std::string plain = lowercase(heading);
  std::erase_if(plain, [](char letter) { return contains(" _-.\t\n", {&letter, 1}); });
  return plain;
}

struct Header {
  CsvRows rows;
  TableRow row{};
  std::vector<std::optional<std::size_t>> places{};  // for each wanted column, its index in a row
  int required_found = -1;                           // how many of the required columns this row names
};

Header find_header(std::string_view text, const std::vector<CsvColumn>& columns) {
  Header best{CsvRows(text, ',')};
  for (const char separator : {',', ';', '\t', '|'}) {
    Header tried{CsvRows(text, separator)};
    while (tried.rows.next(tried.row) && tried.row.line <= kHeaderSearchLines) {
      std::vector<std::string> headings;
      for (const auto& cell : tried.row.cells) headings.push_back(comparable(cell));
      tried.places.clear();
      tried.required_found = 0;
      for (const CsvColumn& column : columns) {
        const auto at = std::ranges::find(headings, comparable(column.name));
        tried.places.push_back(at == headings.end() ? std::nullopt : std::optional<std::size_t>(at - headings.begin()));
        if (column.required && at != headings.end()) ++tried.required_found;
      }
      if (tried.required_found > best.required_found) best = tried;
    }
  }
  return best;
}

bool check_header(std::string_view file, const Header& header, const std::vector<CsvColumn>& columns,
                  Mistakes& mistakes) {
  std::vector<std::string> required;
  std::vector<std::string> unused = header.row.cells;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].required) required.emplace_back(columns[i].name);
    if (header.places[i]) unused[*header.places[i]].clear();
  }
  if (header.required_found <= 0) {
    mistakes.add(file, 1, fmt::format("no header row with the columns {}", join(required, ",")));
    return false;
  }
  bool usable = true;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto name = columns[i].name;
    if (columns[i].required && !header.places[i]) {
      const auto nearest = nearest_name(name, unused);
      const std::string hint = nearest ? fmt::format("; is it misspelt as '{}'?", *nearest) : "";
      mistakes.add(file, header.row.line, fmt::format("the header has no column '{}'{}", name, hint));
      usable = false;
    } else if (std::ranges::any_of(unused, [&](const auto& other) { return comparable(other) == comparable(name); })) {
      mistakes.add(file, header.row.line, fmt::format("the header has two columns '{}'", name));
      usable = false;
    }
  }
  return usable;
}

void read_rows(std::string_view file, const Header& header, CsvRows rows, Mistakes& mistakes,
               const CsvRowHandler& handle) {
  std::vector<std::string> cells(header.places.size());
  for (TableRow row; rows.next(row);) {
    if (row.unclosed_quote) return mistakes.add(file, row.line, "a quote opens in this row and never closes");
    if (row.cells == header.row.cells) continue;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const auto place = header.places[i];
      cells[i].clear();
      if (place && *place < row.cells.size()) cells[i].swap(row.cells[*place]);
    }
    if (std::ranges::any_of(cells, [](const auto& cell) { return !cell.empty(); })) handle(row.line, cells);
  }
}

// The cells of one row as they are written, with their quotes.
std::vector<std::string> written_cells(std::string_view row, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char letter : row) {
    const std::string_view so_far = trim(cells.back());
    if (letter == '"' && (so_far.empty() || so_far.front() == '"')) is_quoted = !is_quoted;
    if (letter == separator && !is_quoted) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  return cells;
}

// Where each edited column is in a row. New ones go to the right of the widest row.
std::map<std::string_view, std::size_t> places_of_edits(const Header& header, const std::vector<CsvColumn>& columns,
                                                        const CsvEdits& edits) {
  std::size_t width = header.row.cells.size();
  CsvRows rows = header.rows;
  for (TableRow row; rows.next(row);) width = std::max(width, row.cells.size());
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (std::ranges::any_of(edits, [&](const auto& each) { return each.second.contains(columns[i].name); }))
      places[columns[i].name] = header.places[i] ? header.places[i].value_or(0) : width++;
  }
  return places;
}

}  // namespace

std::string edit_csv(std::string_view text, const std::vector<CsvColumn>& columns, const CsvEdits& edits) {
  const Header header = find_header(text, columns);
  const auto places = places_of_edits(header, columns, edits);
  std::map<std::string_view, std::string> new_headings;
  std::size_t width = 0;
  for (const auto& [name, place] : places) {
    if (place >= header.row.cells.size()) new_headings[name] = name;
    width = std::max(width, place + 1);
  }
  const char separator = header.rows.separator();
  std::string edited;
  CsvRows rows(text, separator);
  std::size_t start = 0;
  for (TableRow row; rows.next(row); start = text.size() - rows.unread_size()) {
    std::string_view written = text.substr(start, text.size() - rows.unread_size() - start);
    while (written.starts_with("# ")) {
      edited += written.substr(0, written.find('\n') + 1);
      written.remove_prefix(written.find('\n') + 1);
    }
    if (row.line < header.row.line || trim(written).empty()) {
      edited += written;
      continue;
    }
    auto cells = written_cells(written.substr(0, written.size() - (written.ends_with('\n') ? 1 : 0)), separator);
    cells.resize(std::max(cells.size(), width));
    const auto set_cells = [&](const auto& values) {
      for (const auto& [name, value] : values) cells[places.at(name)] = value;
    };
    if (row.cells == header.row.cells) set_cells(new_headings);
    if (edits.contains(row.line)) set_cells(edits.at(row.line));
    edited += join(cells, {&separator, 1}) + '\n';
  }
  return edited.append(text.substr(start));
}

bool CsvRows::next(TableRow& row) {
  while (rest_.starts_with("# ")) {
    take_until('\n', '\n');
    end_cell();
  }
  if (rest_.empty()) return false;
  row.line = line_;
  row.unclosed_quote = false;
  constexpr std::size_t kMostColumns = 16384;  // a spreadsheet's limit; further cells are ignored
  std::string beyond;
  std::size_t count = 0;
  do {
    if (count == row.cells.size() && count < kMostColumns) row.cells.emplace_back();
    read_cell(count < kMostColumns ? row.cells[count++] : beyond, row);
  } while (end_cell());
  row.cells.resize(count);
  return true;
}

CsvRows CsvRows::split_off(double share) {
  const auto end = rest_.find('\n', static_cast<std::size_t>(share * static_cast<double>(rest_.size())));
  CsvRows later(end == std::string_view::npos ? "" : rest_.substr(end + 1), separator_);
  rest_.remove_suffix(later.rest_.size());
  later.line_ = line_ + static_cast<int>(count_newlines(rest_));
  return later;
}

void CsvRows::read_cell(std::string& into, TableRow& row) {
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  std::string joined;
  while (rest_.starts_with('"')) {
    rest_.remove_prefix(1);
    const auto quoted = take_until('"', '"');
    line_ += static_cast<int>(std::ranges::count(quoted, '\n'));
    joined += quoted;
    row.unclosed_quote = rest_.empty();
    if (!rest_.empty()) rest_.remove_prefix(1);
    if (rest_.starts_with('"')) joined += '"';
  }
  std::string_view cell = take_until(separator_, '\n');
  cell = trim(joined.empty() ? cell : joined.append(cell));
  if (cell.size() > 1 && cell[0] == '\'' && contains(kFormulaStarts, cell.substr(1, 1))) cell.remove_prefix(1);
  into = cell;
}

bool CsvRows::end_cell() {
  if (rest_.empty()) return false;
  const bool more = rest_.front() == separator_;
  if (!more) ++line_;
  rest_.remove_prefix(1);
  return more;
}

std::string_view CsvRows::take_until(char stop, char other_stop) {
  // Most cells are short, and for those a loop is faster than memchr.
  constexpr std::size_t kLongestShortCell = 16;
  const auto head = rest_.substr(0, kLongestShortCell);
  auto size = static_cast<std::size_t>(
      std::ranges::find_if(head, [&](char letter) { return letter == stop || letter == other_stop; }) - head.begin());
  if (size == kLongestShortCell) {
    const auto up_to_other = rest_.substr(0, rest_.find(other_stop, size));
    size = std::min(up_to_other.find(stop, size), up_to_other.size());
  }
  const auto taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

void read_csv(std::string_view file, std::string_view bytes, const std::vector<CsvColumn>& columns, Mistakes& mistakes,
              const CsvRowHandler& handle) {
  if (const auto within = check_text_limits(bytes); !within) return mistakes.add(file, 0, within.error().message);
  read_csv(file, bytes, columns, {{&mistakes, handle}});
}

void read_csv(std::string_view file, std::string_view bytes, const std::vector<CsvColumn>& columns,
              const std::vector<std::pair<Mistakes*, CsvRowHandler>>& parts) {
  Mistakes& mistakes = *parts.front().first;
  std::string storage;
  const auto decoded = decode_text_view(bytes, storage, {.size = Bytes{UINT64_MAX}, .lines = SIZE_MAX});
  if (!decoded) return mistakes.add(file, 0, decoded.error().message);
  const std::string_view text = *decoded;
  if (trim(text).empty()) return mistakes.add(file, 0, "the file is empty");
  Header header = find_header(text, columns);
  header.places.resize(columns.size());
  if (!check_header(file, header, columns, mistakes)) return;

  CsvRows rows = header.rows;
  const bool can_split = parts.size() > 1 && !contains(text, "\"");
  std::vector<std::future<void>> threads;
  for (std::size_t i = parts.size() - 1; can_split && i > 0; --i)
    threads.push_back(std::async(std::launch::async,
                                 [&, i, own = rows.split_off(static_cast<double>(i) / static_cast<double>(i + 1))] {
                                   read_rows(file, header, own, *parts[i].first, parts[i].second);
                                 }));
  read_rows(file, header, rows, mistakes, parts.front().second);
  for (auto& thread : threads) thread.get();
}

std::string csv_row(const std::vector<std::string>& cells) {
  std::vector<std::string> written;
  written.reserve(cells.size());
  for (std::string cell : cells) {
    if (!cell.empty() && contains(kFormulaStarts, cell.substr(0, 1))) cell.insert(0, 1, '\'');
    const bool plain = cell.find_first_of(",;\t\"\r\n#") == std::string::npos;
    written.push_back(plain ? cell : fmt::format("\"{}\"", replace_all(cell, "\"", "\"\"")));
  }
  return join(written, ",") + "\n";
}

}  // namespace starctl
