#pragma once

#include <string_view>

#include "core/result.h"

namespace starctl {

constexpr std::size_t kMaxToolXmlItems = 2'000'000;

// Call this before parsing: a four-byte element or attribute takes over a hundred bytes once parsed.
Outcome check_xml_size(std::string_view text, std::size_t most_items);

}  // namespace starctl
