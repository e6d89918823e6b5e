#pragma once

#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// Which ports to measure against each other.

using Pairing = std::pair<PortId, PortId>;

// The ports of one plane and name. Names that only one host has on a plane count as one rail.
std::vector<std::vector<PortId>> rails_among(const Inventory& inventory, const std::vector<PortId>& ports);
// Each port with its two neighbours in a ring. The rings stay under one leaf where they can, so that no trunk is
// shared.
std::vector<Pairing> ring_pairings(const Inventory& inventory, const std::vector<PortId>& rail);
// Every pair once, in n - 1 rounds where each port has one partner; n rounds for an odd number.
std::vector<std::vector<Pairing>> tournament(const std::vector<PortId>& rail);
bool share_a_leaf(const Inventory& inventory, PortId a, PortId b);

}  // namespace starctl
