#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"
#include "evidence/cluster_facts.h"
#include "inventory/scope.h"

namespace starctl {

// Looks at the fabric's ports: a switch's through its driver, a host's through its agent, and an InfiniBand subnet's
// from one of its hosts. Each method returns false if interrupted. Its answers may then outlive the reader, so their
// handlers do not refer to it.
class PortReader {
 public:
  PortReader(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts)
      : fleet_(fleet), inventory_(inventory), scope_(scope), facts_(facts) {}

  // Of these devices, those that gave a login.
  bool look_at(const std::vector<DeviceId>& devices, Look look);

  // Every subnet that the selection's adapters are on. With an interval, its counters too.
  bool scan_subnets(Look look, Millis interval = {});

  // Both of the above, with the two readings `interval` apart.
  bool sample(const std::vector<DeviceId>& devices, Look look, Millis interval);

  // One reading of every port in the selection, with its counters.
  bool count_everywhere(Look look) { return look_at(scope_.devices(), look) && scan_subnets(look, Millis(1)); }
  // Until each interface has heard a neighbour, or the time is up.
  bool listen(const std::map<DeviceId, std::vector<std::string>>& interfaces, Millis patience);

 private:
  struct Vantage {
    DeviceId host{};
    std::string adapter;
    std::optional<PlaneId> plane{};
    std::optional<Guid> guid{};
  };

  bool is_connected(DeviceId device) const { return facts_[device].login && !facts_[device].lost; }
  // Reads a switch again until its cache of counters is refreshed, or is shown to have stopped.
  bool await_cached_counters(std::vector<DeviceId> devices, Look look);
  std::vector<Vantage> vantages(Look look) const;

  Fleet& fleet_;
  const Inventory& inventory_;
  const Scope& scope_;
  const ClusterFacts& facts_;
};

}  // namespace starctl
