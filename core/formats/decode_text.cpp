#include "core/formats/decode_text.h"

#include <unicode/normalizer2.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {

// Windows-1252 is not a candidate, because ICU scores it by language. English text in UTF-8 would score higher as
// Windows-1252, and a table of numbers in Windows-1252 would not score at all.
TextDecoder::TextDecoder(std::string_view sample, const char* default_encoding) {
  constexpr int kMinConfidence = 25;  // ICU gives lower scores to bytes that show no sign of an encoding
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<int>(sample.size()), &status);
  int count = 0;
  const UCharsetMatch** best_first = ucsdet_detectAll(detector.getAlias(), &count, &status);
  const auto** found = std::find_if(best_first, best_first + count, [&](const UCharsetMatch* match) {
    const std::string_view name = ucsdet_getName(match, &status);
    return name.starts_with("UTF-") && ucsdet_getConfidence(match, &status) >= kMinConfidence;
  });
  status = U_ZERO_ERROR;  // finding no match at all is an error to ICU
  converter_.adoptInstead(
      ucnv_open(found == best_first + count ? default_encoding : ucsdet_getName(*found, &status), &status));
}

std::string TextDecoder::decode(std::string_view piece) {
  // A piece has no more UTF-16 units than bytes, apart from the character that the previous piece left unfinished.
  std::u16string units(piece.size() + U8_MAX_LENGTH, 0);
  UErrorCode status = U_ZERO_ERROR;
  UChar* to = units.data();
  const char* from = piece.data();
  ucnv_toUnicode(converter_.getAlias(), &to, to + units.size(), &from, from + piece.size(), nullptr, 0, &status);
  std::string text;
  icu::UnicodeString(UBool{0}, units.data(), static_cast<int>(to - units.data())).toUTF8String(text);
  return text;
}

bool TextDecoder::is_in_a_character() const {
  UErrorCode status = U_ZERO_ERROR;
  return ucnv_toUCountPending(converter_.getAlias(), &status) > 0;
}

Outcome check_text_limits(std::string_view text, const TextLimits& limits) {
  if (text.size() > limits.size.count) return Error{"as UTF-8 it is over the limit of " + to_string(limits.size)};
  if (text.size() > limits.lines && count_newlines(text) > limits.lines)
    return Error{"it is over the limit of " + counted(limits.lines, "line")};
  return Done{};
}

Result<std::string_view> decode_text_view(std::string_view bytes, std::string& storage, const TextLimits& limits) {
  constexpr std::string_view kNul("\0", 1);
  if (bytes.starts_with("PK\x03\x04")) return Error{"this is a workbook or an archive; save the sheet as CSV"};
  std::string_view text = bytes;
  // Text that is already UTF-8 needs no conversion, and so no copy.
  const bool all_ascii = is_ascii(bytes);
  if (contains(bytes, kNul) || !(all_ascii || is_utf8(bytes))) {
    constexpr Bytes kLargestConverted{std::uint64_t{512} << 20U};  // ICU's sizes have 32 bits
    if (bytes.size() > kLargestConverted.count)
      return Error{"a file over " + to_string(kLargestConverted) + " must be in UTF-8"};
    TextDecoder decoder(bytes, "windows-1252");
    text = storage = decoder.decode(bytes);
    if (decoder.is_in_a_character()) return Error{"it is truncated: it ends in the middle of a character"};
    if (limits.ignore_nuls) text = storage = replace_all(text, kNul, "");
    if (contains(text, kNul)) return Error{"this is not a text file: it contains NUL bytes"};
  }
  if (const auto within = check_text_limits(text, limits); !within) return within.error();
  if (text.ends_with('\x1A')) text.remove_suffix(1);
  if (all_ascii && storage.empty() && !contains(text, "\r")) return text;  // saves six passes over a large file
  const std::initializer_list<std::pair<std::string_view, std::string_view>> replacements = {
      {"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\uFEFF", ""}, {"\u200B", ""}, {"\u00A0", " "}};
  for (const auto& [from, to] : replacements) {
    if (contains(text, from)) text = storage = replace_all(text, from, to);
  }
  if (const auto within = check_text_limits(text, limits); !within) return within.error();
  return text;
}

Result<std::string> decode_text(std::string_view bytes, const TextLimits& limits) {
  std::string storage;
  const auto text = decode_text_view(bytes, storage, limits);
  if (!text) return text.error();
  return std::string(*text);
}

Result<std::string> convert_to_utf8(std::string_view bytes, const std::string& encoding) {
  if (const auto within = check_text_limits(bytes); !within) return within.error();
  const icu::UnicodeString units(bytes.data(), static_cast<int>(bytes.size()), encoding.c_str());
  if (units.isBogus() != 0) return Error{fmt::format("there is no encoding '{}'", encoding)};
  std::string text;
  return std::move(units.toUTF8String(text));
}

std::string with_plain_letters(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfkc = icu::Normalizer2::getNFKCInstance(status);
  if (nfkc == nullptr) return std::string(text);
  std::string plain;
  nfkc->normalize(icu::UnicodeString::fromUTF8({text.data(), static_cast<int>(text.size())}), status)
      .toUTF8String(plain);
  return plain;
}

}  // namespace starctl
