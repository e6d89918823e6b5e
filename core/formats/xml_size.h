#pragma once

#include <string_view>

#include "core/result.h"

namespace starctl {

constexpr std::size_t kMostXmlItemsOfATool = 2'000'000;

// An element or attribute of four letters takes a hundred bytes or more once parsed, so they are counted first.
Outcome check_xml_size(std::string_view text, std::size_t most_items);

}  // namespace starctl
