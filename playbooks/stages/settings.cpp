#include "playbooks/stages/settings.h"

namespace starctl::stage_settings {

namespace {

constexpr Bytes kLargestSize{std::uint64_t{1} << 36U};

// "64K", or "2..8M" for each power of two times the first, up to the second.
Outcome add_sizes(std::string_view text, std::vector<Bytes>& sizes) {
  const auto dots = text.find("..");
  const auto first = parse_bytes(text.substr(0, dots));
  const auto last = dots == std::string_view::npos || !first ? first : parse_bytes(text.substr(dots + 2));
  if (!last) return last.error();
  if (first->count == 0 || *last < *first || *last > kLargestSize)
    return Error{
        fmt::format("'{}' is not a size, or a rising range, from 1 byte to {}", text, to_string(kLargestSize))};
  for (Bytes size = *first; size <= *last; size.count *= 2) sizes.push_back(size);
  return Done{};
}

}  // namespace

void read(const YamlSection& entry, const char* key, std::optional<Millis>& value) {
  read(entry, key, value.emplace());
}
void read(const YamlSection& entry, const char* key, Ber& value) {
  value = entry.parsed(key, parse_ber).value_or(value);
}
void read(const YamlSection& entry, const char* key, Decibels& value) {
  value = entry.parsed(key, parse_decibels).value_or(value);
}
void read(const YamlSection& entry, const char* key, Celsius& value) {
  value.degrees = entry.number(key, 1, 150).value_or(static_cast<int>(value.degrees));
}
void read(const YamlSection& entry, const char* key, std::string& value) { value = entry.text(key).value_or(value); }
void read(const YamlSection& entry, const char* key, std::vector<std::string>& values) { values = entry.texts(key); }

void read(const YamlSection& entry, const char* key, std::vector<Bytes>& sizes) {
  sizes.clear();
  for (const auto& word : list_items(entry, key)) {
    if (const Outcome added = add_sizes(word, sizes); !added)
      entry.complain(key, fmt::format("{}: {}", key, added.error().message));
  }
}

std::vector<std::string> list_items(const YamlSection& entry, const char* key) {
  std::vector<std::string> items;
  for (const auto& text : entry.texts(key)) {
    for (const auto word : split(text, ',')) items.emplace_back(trim(word));
  }
  if (items.empty()) entry.complain(key, fmt::format("{}: the list is empty", key));
  return items;
}

}  // namespace starctl::stage_settings
