#include "core/formats/decode_text.h"

#include <iconv.h>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {
namespace {

Result<std::string> convert(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    return Error{fmt::format("this system cannot read {}", encoding)};
  std::string input(bytes);
  std::string output(input.size() * 3, '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t from_left = input.size();
  std::size_t to_left = output.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left > 0) return Error{fmt::format("byte {} is not text; save the file as UTF-8", input.size() - from_left)};
  output.resize(output.size() - to_left);
  return output;
}

Result<std::string> to_utf8(std::string_view bytes) {
  if (bytes.size() >= 2) {
    if (bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0')) return convert(bytes, "UTF-16LE");
    if (bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0')) return convert(bytes, "UTF-16BE");
  }
  if (is_utf8(bytes)) return std::string(bytes);
  return convert(bytes, "WINDOWS-1252");
}

}  // namespace

Outcome check_text_limits(std::string_view text, const TextLimits& limits) {
  if (text.size() > limits.size.count) return Error{"as UTF-8 it is over the limit of " + to_string(limits.size)};
  if (count_newlines(text) > limits.lines) return Error{"it is over the limit of " + counted(limits.lines, "line")};
  return Done{};
}

Result<std::string> decode_text(std::string_view bytes, const TextLimits& limits) {
  if (bytes.starts_with("PK\x03\x04")) return Error{"this is a workbook or an archive; save the sheet as CSV"};
  auto decoded = to_utf8(bytes);
  if (!decoded) return decoded;
  std::string& text = *decoded;
  if (text.find('\0') != std::string::npos) return Error{"this is not a text file: it holds NUL bytes"};
  if (const auto within = check_text_limits(text, limits); !within) return within.error();
  if (text.ends_with('\x1A')) text.pop_back();
  const std::initializer_list<std::pair<std::string_view, std::string_view>> replacements = {
      {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}, {"\u200B", ""}, {"\u00A0", " "}};
  for (const auto& [from, to] : replacements) {
    if (contains(text, from)) text = replace_all(text, from, to);
  }
  if (const auto within = check_text_limits(text, limits); !within) return within.error();
  return decoded;
}

}  // namespace starctl
