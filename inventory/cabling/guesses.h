#pragma once

#include <optional>
#include <string_view>

#include "inventory/cabling/listing.h"

namespace starctl {

// A sheet rarely says what its devices are. These go by their names, their ports' names and their cables.

Transport guess_transport(const Listing& listing);

// Gives each device the role and the OS that its source left open.
void guess_devices(Listing& listing, const ImportOptions& options, Transport transport);

// From a name such as r1-spine2, or from a role as NetBox or a DOT file gives it.
std::optional<Role> role_in(std::string_view words);

}  // namespace starctl
