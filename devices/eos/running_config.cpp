#include "devices/eos/running_config.h"

#include <algorithm>

#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

constexpr std::size_t kDeepestSection = 16;
constexpr std::string_view kEosIndent = "   ";

// EOS lets releases differ in how they show one statement: `speed forced 25gfull`, `maximum-paths 64 ecmp 64`.
bool is_same_statement(std::string_view shown, std::string_view written) {
  if (shown == written) return true;
  if (written.starts_with("speed ") && shown.starts_with("speed ")) {
    const bool both_have_lanes = contains(shown, "-") && contains(written, "-");
    return !both_have_lanes && eos_speed_in(shown.substr(6)) &&
           eos_speed_in(shown.substr(6)) == eos_speed_in(written.substr(6));
  }
  return written.starts_with("maximum-paths ") && starts_with_words(shown, written);
}

// Expands a list such as Et1/1-4,2/1-3/1 or Et1-4. A range goes by the order of the switch's own interfaces.
std::vector<std::string> eos_interfaces_in(std::string_view list, const EosSection& config) {
  if (!list.starts_with("Et")) return {std::string(list)};
  std::vector<std::string> names;
  for (auto piece : split(list, ',')) {
    piece.remove_prefix(std::min(piece.find_first_of("0123456789"), piece.size()));
    const std::string first = fmt::format("Ethernet{}", piece.substr(0, piece.find('-')));
    const auto end = text_after(piece, "-");
    const std::string module = contains(first, "/") && !contains(end, "/") ? dir_part(first) : "Ethernet";
    const std::string last = end.empty() ? first : fmt::format("{}{}", module, end);
    names.push_back(first);
    for (const EosSection* interface : config.starting("interface")) {
      const std::string name(text_after(interface->text, " "));
      if (name.starts_with("Ethernet") && natural_less(first, name) && !natural_less(last, name)) names.push_back(name);
    }
  }
  return names;
}

EosSection respelled_bgp(const EosSection& bgp, const EosSection& config) {
  EosSection own{bgp.text};
  std::vector<std::string> networks;
  for (const EosSection& line : bgp.lines) {
    const auto words = split_words(line.text);
    if (line.text.starts_with("network ")) {
      networks.push_back(line.text);
    } else if (line.text.starts_with("neighbor interface ") && words.size() > 3) {
      const auto rest = std::string_view(line.text).substr(words[3].data() - line.text.data());
      for (const auto& name : eos_interfaces_in(words[2], config))
        own.add(fmt::format("neighbor interface {} {}", name, rest));
    } else {
      own.lines.push_back(line);
    }
  }
  for (const auto& network : networks)
    own.add(contains(network, ":") ? "address-family ipv6" : "address-family ipv4").add(network);
  return own;
}

void add_eos_text(const EosSection& section, const std::string& indent, std::string& text) {
  for (const EosSection& line : section.lines) {
    text += fmt::format("{}{}\n", indent, line.text);
    add_eos_text(line, fmt::format("{}{}", indent, kEosIndent), text);
  }
}

}  // namespace

bool starts_with_words(std::string_view line, std::string_view words) {
  return line.starts_with(words) && (line.size() == words.size() || line[words.size()] == ' ');
}

const EosSection* EosSection::find(std::string_view line) const {
  const auto found = std::ranges::find_if(lines, [&](const auto& each) { return is_same_statement(each.text, line); });
  return found == lines.end() ? nullptr : &*found;
}

const EosSection& EosSection::operator[](std::string_view line) const {
  static const EosSection nothing;
  const EosSection* found = find(line);
  return found == nullptr ? nothing : *found;
}

EosSection& EosSection::add(std::string_view line) {
  const EosSection* found = find(line);
  return found == nullptr ? lines.emplace_back(EosSection{std::string(line)}) : lines[found - lines.data()];
}

std::vector<const EosSection*> EosSection::starting(std::string_view words) const {
  std::vector<const EosSection*> found;
  for (const EosSection& line : lines) {
    if (starts_with_words(line.text, words)) found.push_back(&line);
  }
  return found;
}

std::optional<std::string> EosSection::after(std::string_view words) const {
  const auto found = starting(words);
  if (found.empty()) return std::nullopt;
  return std::string(trim(std::string_view(found.front()->text).substr(words.size())));
}

EosSection parse_eos_lines(std::string_view text) {
  EosSection root;
  std::vector<std::pair<std::size_t, EosSection*>> open;  // each with its indentation
  bool is_in_banner = false;
  for (const auto line : split_lines(text)) {
    const auto statement = trim(line);
    if (is_in_banner || line.starts_with("banner ")) {
      is_in_banner = statement != "EOF";
      continue;
    }
    if (statement.empty() || statement.starts_with('!')) continue;
    const std::size_t indent = line.find_first_not_of(' ');
    while (!open.empty() && (open.back().first >= indent || open.size() >= kDeepestSection)) open.pop_back();
    EosSection& parent = open.empty() ? root : *open.back().second;
    open.emplace_back(indent, &parent.lines.emplace_back(EosSection{std::string(statement)}));
  }
  return root;
}

EosSection parse_running_config(std::string_view text) {
  const EosSection shown = parse_eos_lines(text);
  EosSection config;
  for (const EosSection& line : shown.lines) {
    const auto traffic_class = text_after(line.text, " to traffic-class ");
    if (line.text.starts_with("qos map dscp ") && !traffic_class.empty()) {
      for (const auto code : split_words(text_between(line.text, "dscp ", " to ")))
        config.add(fmt::format("qos map dscp {} to traffic-class {}", code, traffic_class));
    } else {
      config.lines.push_back(line.text.starts_with("router bgp ") ? respelled_bgp(line, shown) : line);
    }
  }
  return config;
}

std::string eos_text(const EosSection& section) {
  std::string text;
  add_eos_text(section, "", text);
  return text;
}

std::optional<Speed> eos_speed_in(std::string_view text) {
  const auto words = split_words(text);
  if (words.empty()) return std::nullopt;
  const auto number = leading_count(words.back());
  return number ? std::optional(Speed{*number * (contains(words.back(), "g") ? 1000 : 1)}) : std::nullopt;
}

}  // namespace starctl
