#pragma once

#include "inventory/cabling/listing.h"

namespace starctl {

// Moves the cables for power, BMCs, consoles and management from the listing to its account. A management cable stays
// if the source gives it a plane. A name that --hosts or --switches gives is never taken for a PDU or the like.
void set_apart_other_cables(Listing& listing, const ImportOptions& options);

// Makes planes of the values of a column such as "Network", unless a switch would then be in two planes.
void name_planes_by_network(Listing& listing);

}  // namespace starctl
