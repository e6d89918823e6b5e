#pragma once

#include <string_view>

#include "inventory/cabling/listing.h"

namespace starctl {

// Reads Graphviz files in the form that Cumulus PTM uses: "leaf1":"swp1" -- "spine1":"swp2".
bool is_dot(std::string_view text);
void read_dot(std::string_view text, Listing& listing);

}  // namespace starctl
