#pragma once

#include <optional>
#include <string_view>

#include "inventory/cabling/listing.h"

namespace starctl {

// A cable sheet rarely says what its devices are. These functions guess from device names, port names and cables.

Transport guess_transport(const Listing& listing);

// Fills in each device's role and OS, where the source did not state them.
void guess_devices(Listing& listing, const ImportOptions& options, Transport transport);

// Guesses from a name such as r1-spine2, or from a role in NetBox or a DOT file.
std::optional<Role> role_in(std::string_view words);

}  // namespace starctl
