#pragma once

#include <unicode/ucnv.h>

#include <string>
#include <string_view>

#include "core/result.h"
#include "core/units.h"

namespace starctl {

// Converts a stream of bytes to UTF-8, piece by piece.
class TextDecoder {
 public:
  // ICU detects UTF-8, UTF-16 and UTF-32 in `sample`. If it detects none, the encoding is `default_encoding`.
  TextDecoder(std::string_view sample, const char* default_encoding);

  bool is_utf8() const { return ucnv_getType(converter_.getAlias()) == UCNV_UTF8; }
  // A piece may end in the middle of a character. Invalid bytes become U+FFFD.
  std::string decode(std::string_view piece);
  bool is_in_a_character() const;

 private:
  icu::LocalUConverterPointer converter_;
};

// Parsers need many times a file's size in memory, mostly for each line.
struct TextLimits {
  Bytes size{std::uint64_t{128} << 20U};  // as UTF-8
  std::size_t lines = 2'000'000;
  bool ignore_nuls = false;  // otherwise a file with NUL bytes is refused
};

Outcome check_text_limits(std::string_view text, const TextLimits& limits = {});

// Converts a file in UTF-8, UTF-16 or Windows-1252 to UTF-8 with "\n" line ends. Byte-order marks are removed, and
// no-break spaces become spaces.
Result<std::string> decode_text(std::string_view bytes, const TextLimits& limits = {});
// The same for large files. The result points into `bytes` if nothing had to change, and otherwise into `storage`.
Result<std::string_view> decode_text_view(std::string_view bytes, std::string& storage, const TextLimits& limits);

// Converts from an encoding such as "gbk" to UTF-8. Bytes that are not valid in it become U+FFFD.
Result<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding);

// Turns full-width letters, digits and signs, as Chinese keyboards type them, into the usual ones (Unicode's NFKC).
std::string with_plain_letters(std::string_view text);

}  // namespace starctl
