#pragma once

#include <string>
#include <string_view>

#include "core/result.h"
#include "core/units.h"

namespace starctl {

// Readers need many times a file's size in memory, and most of all for each line.
struct TextLimits {
  Bytes size{std::uint64_t{128} << 20U};  // as UTF-8
  std::size_t lines = 2'000'000;
};

Outcome check_text_limits(std::string_view text, const TextLimits& limits = {});

// A text file as editors and spreadsheets save it, turned into UTF-8 with "\n" line ends. It may come in UTF-8 or
// UTF-16, with or without a byte-order mark, or in Windows-1252. No-break spaces become spaces.
Result<std::string> decode_text(std::string_view bytes, const TextLimits& limits = {});

}  // namespace starctl
