#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"
#include "evidence/cluster_facts.h"
#include "evidence/device_facts.h"
#include "inventory/scope.h"

namespace starctl {

// Reads the fabric's ports: a switch through its driver, a host through its agent, and an InfiniBand subnet from one of
// its hosts. Each method returns false if it is interrupted. Replies may then arrive after the reader is gone, so their
// handlers must not refer to it.
class PortReader {
 public:
  PortReader(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts)
      : fleet_(fleet), inventory_(inventory), scope_(scope), facts_(facts) {}

  // Reads those of the devices that starctl is logged in to.
  bool read_devices(const std::vector<DeviceId>& devices, ReadKind read_kind);

  // Scans every subnet that a selected adapter is on. With an interval, it also samples the counters.
  bool scan_subnets(ReadKind read_kind, Millis interval = {});

  // Reads the devices twice, `interval` apart, and scans the subnets in between.
  bool sample(const std::vector<DeviceId>& devices, ReadKind read_kind, Millis interval);

  // Reads every selected port once, with its counters.
  bool read_all_counters(ReadKind read_kind) {
    return read_devices(scope_.devices(), read_kind) && scan_subnets(read_kind, Millis(1));
  }
  // Listens for LLDP until each interface has heard a neighbour, or until the timeout.
  bool listen(const std::map<DeviceId, std::vector<std::string>>& interfaces, Millis timeout);

 private:
  struct ScanOrigin {
    DeviceId host{};
    std::string adapter;
    std::optional<PlaneId> plane{};
    std::optional<Guid> guid{};
  };

  bool is_connected(DeviceId device) const { return facts_[device].login && !facts_[device].lost; }
  // Reads a switch again until its cache of counters is refreshed, or is shown to have stopped.
  bool await_cached_counters(std::vector<DeviceId> devices, ReadKind read_kind);
  std::vector<ScanOrigin> scan_origins(ReadKind read_kind) const;

  Fleet& fleet_;
  const Inventory& inventory_;
  const Scope& scope_;
  const ClusterFacts& facts_;
};

}  // namespace starctl
