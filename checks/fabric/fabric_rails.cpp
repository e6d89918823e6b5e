#include <set>

#include "checks/fabric/sweep_view.h"

namespace starctl::checks {
namespace {

void judge_fabric_rails(const SweepView& cluster, Findings& findings) {
  const auto& rails_joined = cluster.fabric.rails_joined;
  for (const DeviceId host : cluster.hosts) {
    std::set<PlaneId> planes;
    for (const PortId port : cluster.inventory.ports_of(host)) planes.insert(cluster.inventory[cable_of(port)].plane);
    std::erase_if(planes, [&](PlaneId plane) { return !rails_joined.contains(plane); });
    if (planes.empty()) findings.on(host).skip("no probe was sent from one rail to another");
    for (const PlaneId plane : planes) {
      auto subject = findings.on(host, cluster.inventory[plane].name);
      if (rails_joined.at(plane)) {
        std::move(subject).pass("probes pass between the plane's rails");
      } else {
        std::move(subject).warn("a route between rails that the plan joins",
                                "no probe passed from one rail to another, so each rail was probed separately");
      }
    }
  }
}

}  // namespace

Check fabric_rails() {
  return {{.id = "fabric.rails",
           .weight = Weight::tuning,
           .summary = "rails that are connected in the plan can reach each other",
           .reads = "The probe flows between host ports on different rails.",
           .why = "NCCL sends across rails by default. Probes across rails are also needed to distinguish a faulty "
                  "uplink from the downlink after it.",
           .remedy = "Add routes between the rails and set rp_filter to loose mode, or set NCCL_CROSS_NIC=0."},
          judge_fabric_rails};
}

}  // namespace starctl::checks
