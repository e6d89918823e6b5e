#pragma once

#include "inventory/cabling/listing.h"

namespace starctl {

// Like inventory_from, for files that people wrote. It first sets apart what is not the fabric, and follows the cables
// through patch panels.
Result<Inventory> fabric_from(Listing& listing, const ImportOptions& options);

// The same for a new plan. A result that is implausible, and so probably misread, is an error.
Result<Inventory> plan_from(Listing& listing, const ImportOptions& options);

}  // namespace starctl
