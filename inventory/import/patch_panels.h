#pragma once

#include <optional>
#include <string_view>

#include "inventory/cabling/listing.h"

namespace starctl {

// Both parse a type such as NetBox's "dcim.frontport" or "DCIM | power port". An unknown type means an interface.
Termination termination_named(std::string_view type);
std::optional<Aside> purpose_of_termination(std::string_view type);

// Replaces each chain of patch cables between two interfaces with one cable. A device is a panel if its name, its type
// or --panels says so, or if each of its ports has two cables. A panel's front port N is assumed to lead to its rear
// port N, or to position N of its only rear port.
void follow_patch_panels(Listing& listing, const ImportOptions& options);

}  // namespace starctl
