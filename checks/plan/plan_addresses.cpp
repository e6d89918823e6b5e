#include <map>

#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::map<std::pair<PlaneId, Ipv4>, PortId> holders;
  bool clean = true;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const auto& address = inventory[port].address;
    if (!address) continue;
    const Cable& cable = inventory[cable_of(port)];
    const auto [earlier, is_new] = holders.emplace(std::pair(cable.plane, address->ip), port);
    // One device may well answer with one address on several ports.
    if (is_new || inventory[earlier->second].device == inventory[port].device) continue;
    clean = false;
    findings.on(port).fail("one device an address",
                           concat(inventory[cable.plane].sheet, ':', cable.line, ": ", to_string(address->ip),
                                  " is also given to ", inventory.target_of(earlier->second)));
  }
  if (holders.empty()) {
    findings.on_cluster().skip("the sheets give no addresses");
  } else if (clean) {
    findings.on_cluster().pass(counted(holders.size(), "address", "addresses") + ", each on one device");
  }
}

}  // namespace

Check plan_addresses() {
  return {{.id = "plan.addresses",
           .needs = Needs::plan,
           .weight = Weight::fault,
           .summary = "no two devices of a plane share an address",
           .reads = "The a_address and b_address columns of the cable sheets.",
           .why = "Traced hops are recognised by their addresses.",
           .remedy = "Give each port its own address."},
          judge};
}

}  // namespace starctl::checks
