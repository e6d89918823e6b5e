#include "formats/paste/repeats.h"

#include <optional>
#include <utility>

#include "core/text.h"

namespace starctl {
namespace {

// Past the bracket that closes the one at `at`.
std::optional<std::size_t> end_of_json(std::string_view text, std::size_t at) {
  int depth = 0;
  for (bool in_string = false; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string && letter == '\\') ++at;
    if (!in_string && (letter == '{' || letter == '[')) ++depth;
    if (!in_string && (letter == '}' || letter == ']') && --depth == 0) return at + 1;
  }
  return std::nullopt;
}

std::size_t next_json_object(std::string_view text, std::size_t from) {
  for (from = text.find('{', from); from != std::string_view::npos; from = text.find('{', from + 1)) {
    const auto inside = text.find_first_not_of(" \t\r\n", from + 1);
    if (inside < text.size() && text[inside] == '"') break;
  }
  return from;
}

// The text without its second and later JSON objects, and then each of those. What stands between them stays whole.
std::vector<std::string> with_json_apart(std::string_view text) {
  std::vector<std::string> parts(1);
  std::size_t kept = 0;
  auto end = trim(text).starts_with('[') ? std::nullopt : end_of_json(text, next_json_object(text, 0));
  while (end && kept < text.size()) {
    const auto start = next_json_object(text, *end);
    if (start == std::string_view::npos) break;
    end = end_of_json(text, start);
    parts.front() += text.substr(kept, start - kept);
    kept = end.value_or(text.size());
    parts.emplace_back(text.substr(start, kept - start));
  }
  parts.front() += text.substr(kept);
  return parts;
}

bool is_first_line(std::string_view line, std::string_view start) {
  if (!trim(line).starts_with(start)) return false;
  // A matrix's first row starts as its heading does.
  return start != "GPU0" || trim(trim(line).substr(start.size())).starts_with("GPU1");
}

void add_cut_at(std::string_view start, std::string_view text, std::vector<std::string>& parts) {
  const char* from = text.data();
  bool has_one = false;
  for (const auto line : split_lines(text)) {
    if (!is_first_line(line, start)) continue;
    if (std::exchange(has_one, true)) parts.emplace_back(std::exchange(from, line.data()), line.data());
  }
  parts.emplace_back(from, text.data() + text.size());
}

}  // namespace

std::vector<std::string> repeats_in(std::string_view text) {
  auto parts = with_json_apart(text);
  for (const char* start :
       {"Settings for ", "NIC statistics:", "Identifier  ", "driver: ", "| NVIDIA-SMI ", "GPU0", "<topology"}) {
    for (const std::string& whole : std::exchange(parts, {})) add_cut_at(start, whole, parts);
  }
  return parts;
}

}  // namespace starctl
