#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.h"
#include "inventory/import/sheet.h"

// Recognises the columns of a site's own cable sheet. Each heading is split into words, which say what the column
// contains and which end of the cable it describes. A heading with an unknown word is ignored. Columns that name no end
// are assigned from left to right. If a required column is ambiguous, the error asks for --map.
namespace starctl {
namespace {

struct Heading {
  std::size_t column = 0;
  std::optional<SheetField> content{};  // the a_ field, if each end has such a column
  std::optional<std::size_t> end{};
  std::string kind{};         // such as "leaf" in "Leaf port"
  bool is_of_a_host = false;  // it says NIC, HCA or adapter
  bool is_bare_name = false;  // such as "side_a_name", which may be a device or a port
};

// Splits "#Fields:StartDevice" into fields, start and device. "DEVICEA" and "srcport" are split too.
std::vector<std::string> words_of_heading(std::string_view heading) {
  std::string spaced;
  for (std::size_t i = 0; i < heading.size(); ++i) {
    const auto letter = static_cast<unsigned char>(heading[i]);
    const auto before = static_cast<unsigned char>(i > 0 ? heading[i - 1] : ' ');
    if ((std::isupper(letter) != 0 && std::islower(before) != 0) ||
        (std::isdigit(letter) != 0) != (std::isdigit(before) != 0))
      spaced += ' ';
    spaced += std::isalnum(letter) != 0 ? heading[i] : ' ';
  }
  spaced = replace_all(replace_all(lowercase(spaced), "hostname", " device "), "transport", "");
  for (const std::string_view word : {"device", "port", "interface", "location", "switch", "address", "name"})
    spaced = replace_all(spaced, word, fmt::format(" {} ", word));
  const auto words = split_words(spaced);
  return {words.begin(), words.end()};
}

void take_cable_field(std::vector<std::string>& words, std::optional<SheetField>& content) {
  for (const SheetField trait : {SheetField::label, SheetField::plane, SheetField::status}) {
    if (std::erase(words, name_of(trait)) > 0) content = trait;
  }
  if (std::erase(words, "type") > 0) content = SheetField::medium;
}

Heading classify(std::size_t column, std::string_view text) {
  auto words = words_of_heading(text);
  const auto take = [&](std::initializer_list<std::string_view> wanted) {
    return std::erase_if(words, [&](std::string_view word) { return std::ranges::count(wanted, word) > 0; }) > 0;
  };
  Heading heading{column};
  const bool numbered = take({"id", "no", "num", "number"});
  const bool named = take({"name"});
  take({"fields", "side", "s"});
  const bool is_a = take({"a", "start", "source", "src", "from", "local", "near", "origin", "1"});
  const bool is_b = take(
      {"b", "z", "dest", "destination", "dst", "to", "remote", "peer", "far", "target", "neighbor", "neighbour", "2"});
  const bool says_end = take({"end"});
  if (is_a || is_b || says_end) heading.end = is_a ? 0 : 1;
  for (const char* kind : {"host", "server", "node", "leaf", "tor", "spine", "core", "switch"}) {
    if (take({kind}) && heading.kind.empty()) heading.kind = kind;
  }
  const bool says_device = take({"device", "dev", "system", "equipment", "hostname"});
  heading.is_of_a_host = take({"nic", "hca", "adapter"});
  const bool says_port =
      take({"port", "interface", "intf", "iface", "if", "int", "termination", "uplink", "downlink"}) ||
      heading.is_of_a_host;
  const bool says_cable = take({"cable", "link"});
  if (take({"speed", "bandwidth", "band", "rate"})) return {column, SheetField::speed};
  if (take({"rack", "location", "cabinet"})) heading.content = SheetField::a_rack;
  if (take({"ip", "address"})) heading.content = SheetField::a_address;
  if (heading.end && !says_device && take({"type"})) heading.content = SheetField::a_type;
  if (!heading.end && !says_port && !says_device && heading.kind.empty()) {
    if (says_cable && words.empty() && !heading.content) heading.content = SheetField::label;
    take_cable_field(words, heading.content);
  }
  if (!words.empty()) return {column};
  if (heading.content) return heading;
  if (says_port) {
    heading.content = SheetField::a_port;
  } else if (!numbered && (says_device || !heading.kind.empty() || heading.end)) {
    heading.is_bare_name = named && !says_device && heading.kind.empty();
    if (!heading.is_bare_name) heading.content = SheetField::a_device;
  }
  return heading;
}

class HeaderReader {
 public:
  HeaderReader(const std::vector<std::string>& headings, const ColumnChoices& choices) : texts_(headings) {
    for (const auto& [field, choice] : choices) choose(field, choice);
    for (std::size_t i = 0; i < headings.size(); ++i) {
      const bool is_chosen = std::ranges::any_of(columns_, [&](const auto& entry) { return entry.second == i; });
      if (!is_chosen && !headings[i].empty()) headings_.push_back(classify(i, headings[i]));
    }
    // NetBox's side_a_name is the port if there is a device column, and otherwise the device.
    const bool has_devices = !columns_with(SheetField::a_device).empty() || columns_.contains(SheetField::a_device);
    for (Heading& heading : headings_) {
      if (heading.is_bare_name) heading.content = has_devices ? SheetField::a_port : SheetField::a_device;
    }
  }

  HeaderReading read() && {
    const auto found = [&](SheetField field) {
      return static_cast<int>(std::min<std::size_t>(
          columns_with(field).size() + columns_.count(field) + columns_.count(of_end(field, 1)), 2));
    };
    const int ports = found(SheetField::a_port);
    const int header_score = found(SheetField::a_device) + ports;
    if (!mistake_) assign(SheetField::a_device, true);
    if (!mistake_ && ports > 0) assign(SheetField::a_port, true);
    if (mistake_) return {header_score, *mistake_};
    assign(SheetField::a_rack, false);
    assign(SheetField::a_address, false);
    assign(SheetField::a_type, false);
    for (const Heading& heading : columns_with(SheetField::a_rack)) {
      if (!heading.end && heading.kind.empty()) columns_.try_emplace(SheetField::rack, heading.column);
    }
    for (const SheetField field :
         {SheetField::speed, SheetField::label, SheetField::plane, SheetField::status, SheetField::medium}) {
      for (const Heading& heading : columns_with(field)) columns_.try_emplace(field, heading.column);
    }
    return {header_score, std::move(columns_)};
  }

 private:
  void choose(SheetField field, const std::string& choice) {
    std::vector<std::size_t> named;
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      if (lowercase(texts_[i]) == lowercase(trim(choice))) named.push_back(i);
    }
    const auto number = parse_number<std::size_t>(choice);
    if (named.empty() && number && *number >= 1 && *number <= texts_.size()) named = {*number - 1};
    if (named.size() == 1) columns_[field] = named.front();
    if (named.empty())
      mistake_ = Error{fmt::format("--map {}: the header has no column '{}'{}", name_of(field), choice,
                                   did_you_mean(choice, texts_))};
    if (named.size() > 1)
      mistake_ = Error{fmt::format("--map {}: two columns are headed '{}'; give its number, such as {}", name_of(field),
                                   choice, named.front() + 1)};
  }

  std::vector<Heading> columns_with(SheetField content) const {
    auto found = headings_;
    std::erase_if(found, [&](const Heading& heading) { return heading.content != content; });
    return found;
  }

  // Finds a column's cable end from its own words, or else from a device kind ("leaf") shared with a device column.
  std::optional<std::size_t> end_of(const Heading& heading) const {
    const auto is_host = [&](std::size_t end) {
      return kinds_.at(end) == "host" || kinds_.at(end) == "server" || kinds_.at(end) == "node";
    };
    if (!heading.end && heading.is_of_a_host && is_host(0) != is_host(1)) return is_host(0) ? 0 : 1;
    if (heading.end || heading.kind.empty() || kinds_[0] == kinds_[1]) return heading.end;
    if (heading.kind != kinds_[0] && heading.kind != kinds_[1]) return std::nullopt;
    return heading.kind == kinds_[0] ? 0 : 1;
  }

  void assign(SheetField field, bool needed) {
    std::array<std::vector<Heading>, 2> by_end;
    std::vector<Heading> plain;
    for (const Heading& heading : columns_with(field)) {
      const auto end = end_of(heading);
      (end ? by_end.at(*end) : plain).push_back(heading);
    }
    const auto is_open = [&](std::size_t end) {
      return by_end.at(end).empty() && !columns_.contains(of_end(field, end));
    };
    if (std::ssize(plain) == static_cast<int>(is_open(0)) + static_cast<int>(is_open(1)) &&
        (needed || plain.size() == 2)) {
      for (const Heading& heading : plain) by_end.at(is_open(0) ? 0 : 1).push_back(heading);
    }
    for (std::size_t end = 0; end < 2; ++end) {
      const auto& candidates = by_end.at(end);
      if (columns_.contains(of_end(field, end))) continue;
      if (candidates.size() == 1) columns_[of_end(field, end)] = candidates.front().column;
      if (candidates.size() == 1 && field == SheetField::a_device) kinds_.at(end) = candidates.front().kind;
      if (candidates.size() != 1 && needed && !mistake_)
        mistake_ = unclear(of_end(field, end), candidates.empty() ? plain : candidates);
    }
  }

  Error unclear(SheetField field, const std::vector<Heading>& candidates) const {
    std::vector<std::string> quoted;
    quoted.reserve(candidates.size());
    for (const Heading& heading : candidates)
      quoted.push_back(fmt::format("'{}' (column {})", texts_[heading.column], heading.column + 1));
    return {fmt::format("{}; say which with --map {}=HEADING",
                        quoted.size() > 1 ? fmt::format("{} may be {}", name_of(field), join(quoted, " or "))
                                          : fmt::format("no column is clearly {}", name_of(field)),
                        name_of(field))};
  }

  const std::vector<std::string>& texts_;
  std::vector<Heading> headings_;
  SheetColumns columns_;
  std::array<std::string, 2> kinds_;
  std::optional<Error> mistake_;
};

}  // namespace

HeaderReading read_header(const std::vector<std::string>& headings, const ColumnChoices& choices) {
  return HeaderReader(headings, choices).read();
}

}  // namespace starctl
