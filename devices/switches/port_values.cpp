#include "devices/switches/port_values.h"

#include <cmath>
#include <set>

#include "core/formats/json_tree.h"
#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {

std::optional<std::uint64_t> count_in(const FactTree& value) { return parse_number<std::uint64_t>(trim(value.text)); }

std::optional<double> number_in(const FactTree& value) {
  const auto number = parse_number<double>(trim(value.text));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<Ber> ber_in(const FactTree& value) {
  const auto rate = number_in(value);
  return rate ? std::optional(Ber{*rate < 1e-100 ? 0 : *rate}) : std::nullopt;
}

std::optional<Fec> fec_named(std::string_view text) {
  const std::string plain = lowercase(trim(text));
  if (equals_any(plain, {"none", "off", "disabled"}) || contains_any(plain, {"no fec", "no-fec"})) return Fec::none;
  if (plain == "fc" || contains(plain, "fire") || contains(plain, "baser")) return Fec::base_r;
  return contains(plain, "rs") || contains(plain, "reed") ? std::optional(Fec::rs) : std::nullopt;
}

std::vector<std::uint64_t> numbers_listed(std::string_view text) {
  constexpr std::uint64_t kLongestRange = 64;
  std::set<std::uint64_t> numbers;
  for (const auto part : split(text, ',')) {
    const auto first = leading_count(trim(part));
    const auto last = leading_count(text_after(part, "-"));
    for (std::uint64_t i = 0; first && i < kLongestRange && *first + i <= last.value_or(*first); ++i)
      numbers.insert(*first + i);
  }
  return {numbers.begin(), numbers.end()};
}

std::string mac_in(std::string_view text) {
  if (!matches_wildcard(text, "??:??:??:??:??:??") && !matches_wildcard(text, "????.????.????")) return "";
  std::string mac;
  for (const char digit : lowercase(text)) {
    if (digit == ':' || digit == '.') continue;
    if (!contains("0123456789abcdef", {&digit, 1})) return "";
    mac += fmt::format("{}{}", mac.size() % 3 == 2 ? ":" : "", digit);
  }
  return mac;
}

std::optional<Reading<PortTable>> read_json_ports(std::string_view text,
                                                  bool (*fill)(const FactTree&, Reading<PortTable>&)) {
  Reading<PortTable> reading;
  auto tree = parse_json_tree(text);
  if (!tree) {
    reading.cut_short = tree.error().message;
    return reading;
  }
  if (!fill(*tree, reading)) return std::nullopt;
  if (tree->shape == FactTree::Shape::map) reading.tree = std::move(*tree);
  FactTree neighbours{FactTree::Shape::list, "neighbours"};
  for (const LinkPort& port : reading.value.ports) {
    for (const Neighbour& each : port.neighbours)
      neighbours.add("").set("interface", port.name).set("system", each.system).set("port", each.port);
  }
  if (!neighbours.children.empty()) reading.tree.children.insert(reading.tree.children.begin(), std::move(neighbours));
  return reading;
}

}  // namespace starctl
