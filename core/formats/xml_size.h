#pragma once

#include <string_view>

#include "core/result.h"
#include "core/text.h"

namespace starctl {

constexpr std::size_t kMaxToolXmlItems = 2'000'000;

// Limits memory. Call it before parsing: a four-byte element or attribute takes over a hundred bytes once parsed.
inline Outcome check_xml_size(std::string_view text, std::size_t most_items) {
  std::size_t items = 0;
  char last = '\0';
  for (const char letter : text) {
    if (letter == '=' || (last == '<' && letter != '/')) ++items;
    last = letter;
  }
  if (items <= most_items) return Done{};
  return Error{fmt::format("its XML is over the limit of {} elements and attributes", with_separators(most_items))};
}

}  // namespace starctl
