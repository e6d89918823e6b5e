#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  if (inventory.planes().empty()) {
    findings.on_cluster().skip("the inventory has no planes");
    return;
  }
  bool clean = true;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const auto device = id_at<DeviceId>(i);
    if (!inventory.ports_of(device).empty()) continue;
    clean = false;
    findings.on(device).warn("at least one cable", "no cable in any sheet");
  }
  if (clean) findings.on_cluster().pass("every device has a cable");
}

}  // namespace

Check plan_cabled() {
  return {{.id = "plan.cabled",
           .needs = Needs::plan,
           .weight = Weight::tuning,
           .summary = "every device has a cable",
           .reads = "The inventory and its cable sheets.",
           .why = "A cable that is not in the plan is never tested.",
           .remedy = "Add the device's cables to a sheet, or remove the device."},
          judge};
}

}  // namespace starctl::checks
