#pragma once

#include <string>

#include "inventory/cabling/listing.h"

namespace starctl {

// False for what is left of a range or list that was not understood, and for a name such as swp53/54 that the switch
// cannot have.
bool is_one_port(const std::string& port);

// Refuses the rows whose cells are probably not names: headings, totals, remarks, ranges and misspellings. A device
// that
// --hosts or --switches names is taken as it is.
void refuse_implausible_names(Listing& listing, const ImportOptions& options);

}  // namespace starctl
