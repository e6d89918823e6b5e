#pragma once

#include <map>
#include <set>

#include "diagnose/path.h"
#include "evidence/cluster_facts.h"

namespace starctl {

// Turns the addresses that answered a trace into switches and ports of the plan.
class AddressBook {
 public:
  AddressBook(const Inventory& inventory, const ClusterFacts& facts);

  std::vector<Hop> hops_of(const TracedFlow& flow) const;

 private:
  void add(PlaneId plane, Ipv4 address, Hop owner);
  void add_switch(DeviceId device, const DeviceFacts& facts);
  void infer_from_peers(const ClusterFacts& facts);
  void distrust_contradicted_ports(const ClusterFacts& facts);

  const Inventory& inventory_;
  std::map<std::pair<PlaneId, Ipv4>, Hop> owners_;  // planes may reuse each other's addresses
  std::set<DeviceId> names_only_itself_;
};

}  // namespace starctl
