#include "formats/paste/repeats.h"

#include "core/text.h"

namespace starctl {
namespace {

using Starts = std::vector<std::size_t>;

Starts lines_like(std::string_view text, std::string_view pattern) {
  Starts starts;
  for (const auto line : split_lines(text)) {
    if (matches_wildcard(trim(line), pattern)) starts.push_back(static_cast<std::size_t>(line.data() - text.data()));
  }
  return starts;
}

// Past the bracket that closes the one at `at`, or the text's end.
std::size_t end_of_json(std::string_view text, std::size_t at) {
  int depth = 0;
  for (bool in_string = false; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string && letter == '\\') ++at;
    if (!in_string && (letter == '{' || letter == '[')) ++depth;
    if (!in_string && (letter == '}' || letter == ']') && --depth == 0) return at + 1;
  }
  return text.size();
}

// Those that start a line, or follow another at once, as curl leaves them.
Starts json_objects_in(std::string_view text) {
  Starts starts;
  if (trim(text).starts_with('[')) return starts;
  for (std::size_t at = text.find_first_not_of(" \t\r\n"); at < text.size();
       at = text.find_first_not_of(" \t\r\n", at)) {
    const auto inside = text.find_first_not_of(" \t\r\n", at + 1);
    const bool is_an_object = text[at] == '{' && inside < text.size() && text[inside] == '"';
    if (is_an_object) starts.push_back(at);
    at = is_an_object ? end_of_json(text, at) : text.find('\n', at);
  }
  return starts;
}

}  // namespace

std::vector<std::string_view> repeats_in(std::string_view text) {
  Starts starts = json_objects_in(text);
  for (const std::string_view first_line : {"Settings for *", "NIC statistics:*", "Identifier  *", "driver: *",
                                            "| NVIDIA-SMI *", "GPU0?GPU1*", "GPU0 *GPU1*", "<topology*"}) {
    if (starts.size() < 2) starts = lines_like(text, first_line);
  }
  std::vector<std::string_view> parts;
  std::size_t from = 0;
  for (std::size_t i = 1; i < starts.size(); ++i) {
    parts.push_back(text.substr(from, starts[i] - from));
    from = starts[i];
  }
  parts.push_back(text.substr(from));
  return parts;
}

}  // namespace starctl
