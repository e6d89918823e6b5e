#pragma once

#include <string_view>

#include "inventory/cabling/listing.h"

namespace starctl {

// A Graphviz file as PTM takes it: "leaf1":"swp1" -- "spine1":"swp2".
bool is_dot(std::string_view text);
void read_dot(std::string_view text, Listing& listing);

}  // namespace starctl
