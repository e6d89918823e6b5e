#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "core/escape.h"
#include "core/text.h"
#include "inventory/import/heading_words.h"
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
  std::string kind{};           // such as "leaf" in "Leaf port"
  bool is_of_a_host = false;    // it says NIC, HCA or adapter
  bool is_bare_name = false;    // such as "side_a_name", which may be a device or a port
  bool is_bare_nic = false;     // "NIC", which may be the port, or the card beside a column "Port"
  bool is_second_best = false;  // "Location" beside "Rack", or one end's label beside the cable's
  bool is_of_an_end = false;    // a speed such as "Source Speed" or "NIC Speed"
};

// The words of one heading. Each is removed once it is understood.
class HeadingWords {
 public:
  explicit HeadingWords(std::string_view text) : words_(words_of_heading(text)) {}

  bool take(std::string_view word) { return std::erase(words_, word) > 0; }
  bool all_taken() const { return words_.empty(); }

 private:
  std::vector<std::string> words_;
};

// Takes the words for what describes a whole cable.
std::optional<SheetField> take_cable_field(HeadingWords& words) {
  std::optional<SheetField> content;
  if (words.take("type")) content = SheetField::medium;
  for (const SheetField field : {SheetField::network, SheetField::label, SheetField::plane, SheetField::status,
                                 SheetField::quantity, SheetField::remarks}) {
    if (words.take(name_of(field))) content = field;
  }
  return content;
}

// Takes the words for what describes one end, other than its device and port.
void take_end_field(HeadingWords& words, bool is_about_a_device, Heading& heading) {
  if (words.take("slot")) heading.content = SheetField::a_slot;
  if (words.take("cage")) heading.content = SheetField::a_cage;
  if (words.take("location")) {
    heading.content = SheetField::a_rack;
    heading.is_second_best = true;
  }
  if (words.take("rack")) heading.content = SheetField::a_rack;
  if (words.take("address")) heading.content = SheetField::a_address;
  if (words.take("role")) heading.content = SheetField::a_role;
  if ((heading.end || is_about_a_device) && words.take("type"))
    heading.content = is_about_a_device ? SheetField::a_role : SheetField::a_type;
  if (heading.end && !is_about_a_device && words.take("label")) {
    heading.content = SheetField::label;
    heading.is_second_best = true;
  }
}

// "Breakout Leg", "Lane" or "Sub-port".
bool take_leg(HeadingWords& words, bool says_port) {
  if (!words.take("leg") && !(says_port && words.take("sub"))) return false;
  for (const char* word : {"breakout", "splitter", "split", "index"}) words.take(word);
  return true;
}

// Which end of the cable the column is about, and what kind of device that is.
void take_end_and_kind(HeadingWords& words, Heading& heading) {
  words.take("side");
  const bool is_a = words.take("a");
  const bool is_b = words.take("b");
  if (words.take("end") || is_a || is_b) heading.end = is_a ? 0 : 1;
  for (const char* kind : {"host", "leaf", "tor", "spine", "core", "switch"}) {
    if (words.take(kind) && heading.kind.empty()) heading.kind = kind;
  }
}

Heading classify_words(std::size_t column, std::string_view text) {
  HeadingWords words(text);
  Heading heading{column};
  const bool numbered = words.take("number");
  const bool named = words.take("name");
  take_end_and_kind(words, heading);
  const bool says_device = words.take("device") || !heading.kind.empty();
  heading.is_of_a_host = words.take("nic");
  const bool has_port_word = words.take("port");
  heading.is_bare_nic = heading.is_of_a_host && !has_port_word;
  const bool says_port = heading.is_of_a_host || has_port_word;
  const bool says_cable = words.take("cable");
  if (words.take("speed")) {
    heading.content = SheetField::speed;
    heading.is_of_an_end = words.all_taken() && (heading.end || says_device || says_port);
    return heading;
  }
  if (take_leg(words, says_port)) {
    heading.content = SheetField::a_leg;
    return words.all_taken() ? heading : Heading{column};
  }
  take_end_field(words, says_device && !says_port, heading);
  if (!heading.end && !says_port && !says_device && !heading.content)
    heading.content = says_cable && words.all_taken() ? SheetField::label : take_cable_field(words);
  if (!words.all_taken() || (says_port && heading.content == SheetField::label)) return {column};
  if (heading.content) return heading;
  if (says_port) {
    heading.content = SheetField::a_port;
  } else if (!numbered && (says_device || heading.end || named)) {
    heading.is_bare_name = named && !says_device;
    if (!heading.is_bare_name) heading.content = SheetField::a_device;
  }
  return heading;
}

// "Port (OSFP)" is read without its brackets, and a heading in English and an unknown language by its English.
Heading classify(std::size_t column, std::string_view text) {
  Heading heading = classify_words(column, text);
  if (heading.content || heading.is_bare_name) return heading;
  static const RE2 brackets(R"re([(\[（].*[)\]）])re");
  if (std::string plain(text); RE2::Replace(&plain, brackets, " ")) {
    Heading bare = classify_words(column, plain);
    bare.is_second_best = true;
    if (bare.content == SheetField::a_port || bare.content == SheetField::a_device) return bare;
  }
  if (is_ascii(text)) return heading;
  std::string english;
  for (const auto word : split_words(text)) english += is_ascii(word) ? fmt::format("{} ", word) : "";
  return english.size() > 4 ? classify_words(column, english) : heading;
}

class HeaderReader {
 public:
  HeaderReader(const std::vector<std::string>& headings, const ColumnChoices& choices) : texts_(headings) {
    for (const auto& [field, choice] : choices) choose(field, choice);
    for (std::size_t i = 0; i < headings.size(); ++i) {
      if (!is_used(i) && !headings[i].empty()) headings_.push_back(classify(i, headings[i]));
    }
    for (const SheetField field : {SheetField::a_device, SheetField::a_port, SheetField::a_rack, SheetField::label}) {
      const auto best = std::ranges::count(columns_with(field), false, &Heading::is_second_best) +
                        static_cast<int>(field <= SheetField::a_port ? chosen(field) : 0);
      if (best >= (field == SheetField::label ? 1 : 2))
        std::erase_if(headings_, [&](const Heading& each) { return each.content == field && each.is_second_best; });
    }
    // A column such as NetBox's side_a_name is the device or the port, whichever is missing.
    const auto lacks = [&](SheetField field) { return columns_with(field).size() + chosen(field) < 2; };
    const bool lacks_devices = lacks(SheetField::a_device);
    const bool lacks_ports = lacks(SheetField::a_port);
    for (Heading& heading : headings_) {
      if (heading.is_bare_name && (lacks_devices || lacks_ports))
        heading.content = lacks_devices ? SheetField::a_device : SheetField::a_port;
      if (heading.content == SheetField::a_cage && lacks_ports) heading.content = SheetField::a_port;
    }
    // In "NIC, Port", the NIC is the card that has the port.
    const auto ports = columns_with(SheetField::a_port);
    for (std::size_t i = 0; ports.size() > 2 && i + 1 < ports.size(); ++i) {
      if (ports[i].is_bare_nic && ports[i + 1].column == ports[i].column + 1 && !ports[i + 1].is_bare_nic &&
          ports[i + 1].kind != "switch")
        std::ranges::find(headings_, ports[i].column, &Heading::column)->content = SheetField::a_slot;
    }
  }

  HeaderReading read() && {
    const auto found = [&](SheetField field) {
      return static_cast<int>(std::min<std::size_t>(columns_with(field).size() + chosen(field), 2));
    };
    const int ports = found(SheetField::a_port);
    const int header_score = found(SheetField::a_device) + ports;
    if (!mistake_) assign(SheetField::a_device, true);
    if (!mistake_ && ports > 0) assign(SheetField::a_port, true);
    if (mistake_) return {header_score, *mistake_};
    for (const SheetField field : {SheetField::a_rack, SheetField::a_address, SheetField::a_type, SheetField::a_role})
      assign(field, false);
    assign_to_nearest_port(SheetField::a_slot);
    assign_to_nearest_port(SheetField::a_cage);
    assign_legs();
    for (const Heading& heading : columns_with(SheetField::a_rack)) {
      if (!heading.end && heading.kind.empty() && !is_used(heading.column))
        columns_.try_emplace(SheetField::rack, heading.column);
    }
    for (const SheetField field : {SheetField::speed, SheetField::label, SheetField::plane, SheetField::network,
                                   SheetField::status, SheetField::medium, SheetField::quantity, SheetField::remarks}) {
      for (const Heading& heading : columns_with(field)) columns_.try_emplace(field, heading.column);
    }
    for (const Heading& heading : columns_with(SheetField::speed)) {
      if (heading.is_of_an_end && !is_used(heading.column) && std::ranges::count(left_out_, SheetField::speed) == 0)
        columns_.try_emplace(SheetField::other_speed, heading.column);
    }
    const std::array kinds = {lists_switches(0), lists_switches(1)};
    std::erase_if(columns_, [&](const auto& entry) { return std::ranges::count(left_out_, entry.first) > 0; });
    return {header_score, std::move(columns_), kinds};
  }

 private:
  std::size_t chosen(SheetField field) const { return columns_.count(field) + columns_.count(of_end(field, 1)); }

  bool is_used(std::size_t column) const {
    return std::ranges::any_of(columns_, [&](const auto& entry) { return entry.second == column; });
  }

  void choose(SheetField field, const std::string& choice) {
    if (choice == "none" && field > SheetField::b_port) return left_out_.push_back(field);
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
    const auto is_host = [&](std::size_t end) { return kinds_.at(end) == "host"; };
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

  // A single column of legs that names no end belongs to whichever end of a row is split.
  void assign_legs() {
    const auto legs = columns_with(SheetField::a_leg);
    if (legs.size() != 1 || end_of(legs[0])) return assign_to_nearest_port(SheetField::a_leg);
    columns_.try_emplace(SheetField::leg, legs[0].column);
  }

  // A slot that names no end belongs to the nearest port column, which is usually on its right.
  void assign_to_nearest_port(SheetField field) {
    if (!columns_.contains(SheetField::a_port)) return;
    for (const Heading& heading : columns_with(field)) {
      const auto distance = [&](SheetField port) {
        const std::size_t column = columns_.at(port);
        return column > heading.column ? 2 * (column - heading.column) : 2 * (heading.column - column) + 1;
      };
      const std::size_t nearest = distance(SheetField::a_port) < distance(SheetField::b_port) ? 0 : 1;
      columns_.try_emplace(of_end(field, end_of(heading).value_or(nearest)), heading.column);
    }
  }

  // "Node" is also said of switches, so a kind counts only if the other end has another.
  std::optional<bool> lists_switches(std::size_t end) const {
    if (!kinds_.at(end).empty() && kinds_.at(end) != "host") return true;
    const auto port = columns_.find(of_end(SheetField::a_port, end));
    const auto is_nic = [&](const Heading& heading) {
      return port != columns_.end() && heading.column == port->second && heading.is_of_a_host;
    };
    const bool has_hosts =
        (kinds_.at(end) == "host" && kinds_[0] != kinds_[1]) || std::ranges::any_of(headings_, is_nic);
    return has_hosts ? std::optional(false) : std::nullopt;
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
  std::vector<SheetField> left_out_;
  std::array<std::string, 2> kinds_;
  std::optional<Error> mistake_;
};

}  // namespace

HeaderReading read_header(const std::vector<std::string>& headings, const ColumnChoices& choices) {
  return HeaderReader(headings, choices).read();
}

}  // namespace starctl
