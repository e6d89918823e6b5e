#pragma once

#include <vector>

#include "inventory/inventory.h"

namespace starctl {

// Which ports to measure against each other.

using Pairing = std::pair<PortId, PortId>;

// Groups the ports into rails, by plane and port name. Ports with a name unique on their plane form one more rail.
std::vector<std::vector<PortId>> rails_among(const Inventory& inventory, const std::vector<PortId>& ports);
// Pairs each port with its two neighbours in a ring. A ring stays on one leaf where it can, so that pairs share no
// uplink.
std::vector<Pairing> ring_pairings(const Inventory& inventory, const std::vector<PortId>& rail);
// Every pair once, in n - 1 rounds where each port has one partner; n rounds for an odd number.
std::vector<std::vector<Pairing>> tournament(const std::vector<PortId>& rail);
bool share_a_leaf(const Inventory& inventory, PortId a, PortId b);

}  // namespace starctl
