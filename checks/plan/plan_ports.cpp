#include <map>

#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  const auto place = [&](PortId port) {
    return concat(inventory.plane_of(port).sheet, ':', inventory[cable_of(port)].line);
  };
  bool clean = true;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    std::map<std::string_view, PortId> used;
    for (const PortId port : inventory.ports_of(id_at<DeviceId>(i))) {
      const auto [earlier, is_new] = used.emplace(inventory[port].name, port);
      if (is_new) continue;
      clean = false;
      findings.on(port).fail("one cable a port", concat(place(port), ": ", inventory.target_of(port),
                                                        " is already used at ", place(earlier->second)));
    }
  }
  if (clean) findings.on_cluster().pass(counted(inventory.port_count(), "port") + ", each used once");
}

}  // namespace

Check plan_ports() {
  return {
      {.id = "plan.ports",
       .needs = Needs::plan,
       .weight = Weight::fault,
       .summary = "no port has two cables",
       .reads = "The cable sheets.",
       .why = "A port that is listed twice hides a cable that is not listed at all, and makes traced paths ambiguous.",
       .remedy = "Correct or remove one of the two rows."},
      judge};
}

}  // namespace starctl::checks
