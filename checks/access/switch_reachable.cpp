#include "checks/check.h"

namespace starctl::checks {
namespace {

void judge_switch_reachable(const LoginView& cluster, Findings& findings) {
  for (const DeviceId id : cluster.scope.switches()) {
    const Device& plan = cluster.inventory[id];
    if (plan.is_planned() || plan.os == Os::none) {
      findings.on(id).skip(plan.is_planned() ? "planned, so untested" : "os: none, so never contacted");
    } else if (plan.os == Os::infiniband) {
      findings.on(id).skip("it is read in band, from a host");
    } else if (findings.has(id, cluster.facts[id].login)) {
      findings.on(id).pass("logged in");
    }
  }
}

}  // namespace

Check switch_reachable() {
  return {{.id = "switch.reachable",
           .summary = "the switch accepts a login",
           .reads = "An SSH login, with the user's SSH configuration; or a request to the switch's HTTPS API.",
           .why = "A switch's ports and addresses are read from it. It may forward well while its management port is "
                  "down, so a failed login is unknown, not a failure.",
           .remedy = "Check the switch's management cable and the login."},
          judge_switch_reachable};
}

}  // namespace starctl::checks
