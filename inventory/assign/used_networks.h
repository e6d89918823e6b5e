#pragma once

#include <set>

#include "inventory/inventory.h"

namespace starctl {

// The networks of a plan's ports and loopbacks.
class UsedNetworks {
 public:
  explicit UsedNetworks(const Inventory& plan);

  void add(const InterfaceAddress& address);
  bool overlaps(const InterfaceAddress& network) const;
  bool contains(const IpAddress& address) const;

 private:
  std::set<InterfaceAddress> networks_;
  std::set<std::uint8_t> prefixes_;
};

}  // namespace starctl
