#pragma once

#include "inventory/inventory.h"

namespace starctl {

// What the user chose. A pool that is not chosen is the one that the plan remembers, or else a default.
struct AssignChoices {
  std::optional<PlaneId> plane{};
  std::optional<InterfaceAddress> addresses{};
  std::optional<InterfaceAddress> loopbacks{};
  std::optional<AsnRange> asns{};
  bool ipv6 = false;        // the default pool is an IPv6 one
  bool unnumbered = false;  // inter-switch links get no addresses
};

// Gives each Ethernet cable a network of its own, and each of their switches a loopback and an ASN. Nothing that the
// plan already has is changed. Returns a note for each thing that needs a person's decision.
Result<std::vector<std::string>> assign_missing(const AssignChoices& choices, Inventory& plan);

// The number of things that `after` has and `before` lacks.
struct AssignedCounts {
  std::size_t addresses = 0;
  std::size_t loopbacks = 0;
  std::size_t asns = 0;
  std::size_t kept = 0;  // the addresses that `before` had
};
AssignedCounts count_assigned(const Inventory& before, const Inventory& after);

}  // namespace starctl
