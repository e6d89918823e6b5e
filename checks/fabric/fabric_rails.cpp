#include "checks/declarations.h"

namespace starctl::checks {
namespace {

void judge(const Cluster& cluster, Findings& findings) {
  for (const auto& [plane, joined] : cluster.fabric->rails_joined) {
    auto subject = findings.on_cluster(cluster.inventory[plane].name);
    if (joined) {
      std::move(subject).pass("probes pass between rails");
    } else {
      std::move(subject).warn("a route between rails that the plan joins",
                              "no probe passed from one rail to another, so each was swept alone");
    }
  }
  if (cluster.fabric->rails_joined.empty()) findings.on_cluster().skip("no probe was sent from one rail to another");
}

}  // namespace

Check fabric_rails() {
  return {{.id = "fabric.rails",
           .needs = Needs::sweep,
           .weight = Weight::tuning,
           .summary = "rails that the plan joins can reach each other",
           .reads = "The sweep's flows between ports of different names.",
           .why = "NCCL crosses rails unless told not to, and flows that cross them are what tells an uplink from the "
                  "downlink after it.",
           .remedy = "Give each rail a route to the others and loosen rp_filter, or set NCCL_CROSS_NIC=0."},
          judge};
}

}  // namespace starctl::checks
