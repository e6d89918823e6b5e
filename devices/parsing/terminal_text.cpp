#include "devices/parsing/terminal_text.h"

#include <algorithm>

#include "core/text.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

// The length of the escape that the text starts with: ESC [ ... letter, ESC ] ... BEL, or ESC and one more.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2) return text.size();
  if (text[1] == ']') return std::min(text.find_first_of("\a\n"), text.size() - 1) + 1;
  if (text[1] == '(') return std::min<std::size_t>(3, text.size());
  return text[1] == '[' ? std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1 : 2;
}

}  // namespace

std::string without_escapes(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const bool starts_line = plain.empty() || plain.back() == '\n';
    const bool caret = text.starts_with("^[[");  // as `cat -v` shows an escape
    if (text.front() == '\x1B' || caret) {
      text.remove_prefix(caret ? 1 + escape_length(text.substr(1)) : escape_length(text));
    } else if (text.starts_with("[4mGPU") || text.starts_with("[0m")) {  // the paste lost only the ESC byte
      text.remove_prefix(3);
    } else if (text.starts_with('>') && starts_line) {  // an e-mail's quotation
      text.remove_prefix(text.starts_with("> ") ? 2 : 1);
    } else if (text.starts_with("```") && starts_line) {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return plain;
}

bool is_prompt(std::string_view whole) {
  auto line = trim(whole);
  if (line.starts_with('(') && contains(line, ") ")) line = text_after(line, ") ");  // a Python environment's name
  if (line.starts_with("# Port") && contains(line, ": Lid ")) return false;          // perfquery's title
  if (line == "$" || line == "#" || starts_with_any(line, {"$ ", "# ", "❯"})) return true;
  const auto end = line.find_first_of("$#%>");
  if (end == std::string_view::npos || (end + 1 < line.size() && line[end + 1] != ' ')) return false;
  const auto first = line.substr(0, std::min(end, line.find(' ')));
  return (contains(first, "@") && !contains_any(first, {"\"", "<"}) && split_words(line.substr(0, end)).size() <= 2) ||
         (first.starts_with("bash-") && first.size() == end);
}

}  // namespace starctl
