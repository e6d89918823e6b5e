#pragma once

#include <string_view>

#include "inventory/cabling/listing.h"

namespace starctl {

// Reads a containerlab topology file, with its links in the brief or the extended form.
bool is_containerlab(std::string_view text);
void read_containerlab(std::string_view text, Listing& listing);

}  // namespace starctl
