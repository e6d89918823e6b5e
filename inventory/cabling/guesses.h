#pragma once

#include "inventory/cabling/listing.h"

namespace starctl {

// A cable sheet rarely says what its devices are. This guesses from device names, port names and cables. It fills in
// each device's role and OS, and each plane's transport, where the source did not state them. A plane that has both
// InfiniBand and Ethernet switches becomes two planes.
void guess_devices(Listing& listing, const ImportOptions& options);

}  // namespace starctl
