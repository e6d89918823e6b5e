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
  // The planes where a tunnel or bridging hides some switches from traces.
  const std::set<PlaneId>& planes_that_hide_hops() const { return hiding_planes_; }

 private:
  void add(PlaneId plane, const IpAddress& address, Hop owner);
  void add_switch(DeviceId device, const DeviceFacts& facts);
  void infer_from_peers();
  void distrust_contradicted_ports();
  bool is_ingress_credible(PortId port, const IpAddress& answered_from) const;
  PortId really_entered(PortId planned) const;

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  std::set<PlaneId> hiding_planes_;
  std::map<std::pair<PlaneId, IpAddress>, Hop> owners_;  // planes may reuse each other's addresses
  std::set<DeviceId> names_only_itself_;  // switches whose trace replies identify the switch, but not the port
};

}  // namespace starctl
