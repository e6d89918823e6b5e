#pragma once

#include <string>
#include <string_view>

#include "core/result.h"

namespace starctl {

// A text file as editors and spreadsheets save it, turned into UTF-8 with "\n" line ends. It may come in UTF-8 or
// UTF-16, with or without a byte-order mark, or in Windows-1252. No-break spaces become spaces.
Result<std::string> decode_text(std::string_view bytes);

}  // namespace starctl
