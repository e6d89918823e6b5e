#pragma once

#include <vector>

#include "inventory/import/cable_row.h"

namespace starctl {

// Whether the row has a cell for a splitter's leg, or for the cage that its port is in.
bool has_leg(const CableRow& row);

// Makes each leg part of its port, as the switch names it: swp1 and leg 2 become swp1s1. `rows` are all such rows of
// one table, since only together do they show how legs are counted.
void name_legs(std::vector<CableRow>& rows, Listing& listing);

}  // namespace starctl
