#include "core/escape.h"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>

#include "core/text.h"

namespace starctl {
namespace {

unsigned byte_at(std::string_view text, std::size_t at) { return static_cast<unsigned char>(text[at]); }

// The length of the valid UTF-8 sequence that starts the text, or 0.
std::size_t sequence_length(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t length = 0;
  UChar32 code_point = 0;
  U8_NEXT(bytes, length, text.size(), code_point);  // a macro, so the agent does not link ICU
  return code_point < 0 ? 0 : length;
}

}  // namespace

bool is_shell_safe(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-.,:/@%+").find(c) != std::string_view::npos;
  });
}

std::string shell_quote(std::string_view word) {
  return is_shell_safe(word) ? std::string(word) : fmt::format("'{}'", replace_all(word, "'", "'\\''"));
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    const unsigned lead = byte_at(text, 0);
    const bool control =
        (lead < 0x20 && lead != '\t') || lead == 0x7F || (length == 2 && lead == 0xC2 && byte_at(text, 1) < 0xA0);
    if (length == 0 || control) {
      out += fmt::format("\\x{}", to_hex(text.substr(0, 1)));
      text.remove_prefix(1);
    } else {
      out += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return out;
}

std::string markup_text(std::string_view text) {
  std::string out;
  for (const char letter : printable(text)) {
    constexpr std::array<std::string_view, 5> kEntities = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    const std::size_t special = std::string_view("&<>\"'").find(letter);
    out += special < kEntities.size() ? kEntities.at(special) : std::string_view(&letter, 1);
    // XML has no U+FFFE or U+FFFF.
    if (out.ends_with("\xEF\xBF\xBE") || out.ends_with("\xEF\xBF\xBF")) out.back() = '\xBD';
  }
  return out;
}

std::string markdown_text(std::string_view text) {
  std::string out;
  for (const char letter : replace_all(markup_text(text), "&#39;", "'")) {
    if (std::string_view("\\`*_[]|#~!$@").find(letter) != std::string_view::npos) out += '\\';
    out += letter;
  }
  return replace_all(out, "://", "\\://");
}

std::string percent_encode(std::string_view name) {
  std::string out;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_special = byte <= ' ' || letter == ':' || letter == '%' || letter == '*';
    out += is_special ? fmt::format("%{:02X}", byte) : std::string(1, letter);
  }
  return out;
}

std::string file_name_for(std::string_view name) {
  const std::string encoded = replace_all(percent_encode(name), "/", "%2F");
  return encoded.starts_with('.') ? "%2E" + encoded.substr(1) : encoded;
}

std::string percent_decode(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '%' && i + 2 < text.size();
    if (const auto byte = is_escape ? parse_number<unsigned>(text.substr(i + 1, 2), 16) : std::nullopt) {
      out += static_cast<char>(*byte);
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= static_cast<unsigned char>(byte);
  return bits < 0x80;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    const std::size_t length = sequence_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    out += kDigits[byte_at(bytes, i) >> 4U];
    out += kDigits[byte_at(bytes, i) & 15U];
  }
  return out;
}

std::string from_hex(std::string_view hex) {
  std::string escaped;
  for (std::size_t i = 0; i < hex.size(); i += 2) escaped += fmt::format("%{}", hex.substr(i, 2));
  return percent_decode(escaped);
}

}  // namespace starctl
