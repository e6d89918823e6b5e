#include "checks/check.h"

namespace starctl::checks {
namespace {

void judge_plan_cabled(const PlanView& cluster, Findings& findings) {
  for (const DeviceId device : cluster.scope.devices()) {
    const std::size_t cables = cluster.inventory.ports_of(device).size();
    if (cluster.inventory.planes().empty()) {
      findings.on(device).skip("the inventory has no planes");
    } else if (cables == 0) {
      findings.on(device).warn("at least one cable", "no cable in any sheet");
    } else {
      findings.on(device).pass(counted(cables, "cable"));
    }
  }
}

}  // namespace

Check plan_cabled() {
  return {{.id = "plan.cabled",
           .weight = Weight::tuning,
           .summary = "every device has at least one cable in the plan",
           .reads = "The inventory and its cable sheets.",
           .why = "A cable that is not in the plan is never tested.",
           .remedy = "Add the device's cables to a sheet, or remove the device."},
          judge_plan_cabled};
}

}  // namespace starctl::checks
