#pragma once

#include <string>
#include <vector>

#include "evidence/cluster_facts.h"
#include "inventory/scope.h"
#include "inventory/topology.h"

namespace starctl {

// The cables that a sweep must measure, and the topology of each plane. Both are fixed before the first probe.
class SweepScope {
 public:
  // `hosts` are those that take part: in scope, and not left out by an earlier stage.
  SweepScope(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
             const std::vector<DeviceId>& hosts);

  const Inventory& inventory() const { return inventory_; }
  const Scope& scope() const { return scope_; }
  const Topology& topology_of(PortId port) const { return topologies_[index_of(inventory_[cable_of(port)].plane)]; }
  const std::vector<PortId>& host_ports() const { return host_ports_; }

  bool must_measure(CableId cable) const { return !untested_[index_of(cable)]; }
  std::string why_untested(CableId cable) const { return untested_[index_of(cable)].value_or(""); }
  bool lies_between_hosts(CableId cable) const { return between_[index_of(cable)]; }

 private:
  void add_plane(PlaneId plane, const std::vector<CableId>& down);

  const Inventory& inventory_;
  const Scope& scope_;
  std::vector<Topology> topologies_;
  std::vector<PortId> host_ports_;
  std::vector<std::optional<std::string>> untested_;
  std::vector<bool> between_;
};

}  // namespace starctl
