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

  // The flow's hops according to its trace alone.
  std::vector<Hop> traced_hops_of(const TracedFlow& flow) const;
  // The same, completed by route lookups and port counters.
  std::vector<Hop> hops_of(const TracedFlow& flow) const;
  // Whether a tunnel or bridging hides some of the plane's switches from traces.
  bool hides_hops(PlaneId plane) const { return hiding_planes_.contains(plane); }

 private:
  void add(PlaneId plane, const IpAddress& address, Hop owner);
  void add_switch(DeviceId device, const DeviceFacts& facts);
  void infer_from_peers(const ClusterFacts& facts);
  void distrust_contradicted_ports(const ClusterFacts& facts);
  bool is_ingress_credible(PortId port, const IpAddress& answered_from) const;
  PortId really_entered(PortId planned) const;

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  std::set<PlaneId> hiding_planes_;
  std::map<std::pair<PlaneId, IpAddress>, Hop> owners_;  // planes may reuse each other's addresses
  std::set<DeviceId> names_only_itself_;
};

}  // namespace starctl
