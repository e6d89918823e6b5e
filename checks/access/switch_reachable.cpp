#include "checks/check.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_switch_reachable(const LoginView& cluster, Findings& findings) {
  for (const DeviceId id : cluster.scope.switches()) {
    const Device& plan = cluster.inventory[id];
    if (plan.is_planned() || plan.os == Os::none) {
      findings.on(id).skip(plan.is_planned() ? "the device is only planned, so it was not tested"
                                             : "the device has `os: none`, so it was not contacted");
    } else if (plan.os == Os::infiniband) {
      findings.on(id).skip("the switch is read in band from a host");
    } else if (findings.has(id, cluster.facts[id].login)) {
      findings.on(id).pass("logged in");
    }
  }
}

}  // namespace

Check switch_reachable() {
  return {{.id = "switch.reachable",
           .summary = "the switch accepts a login",
           .reads = "An SSH login with the user's SSH configuration, or a request to the switch's HTTPS API.",
           .why = "Switch checks need it. A switch can forward with management down, so a failed login is an error.",
           .remedy = "Check the switch's management cable and the login credentials."},
          judge_switch_reachable};
}

}  // namespace starctl::checks
