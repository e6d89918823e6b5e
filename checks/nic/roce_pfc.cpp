#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_pfc(const Host& host, Baseline& baseline) {
  auto wanted = host.profile.nic.pfc_priorities;
  std::ranges::sort(wanted);
  for (const Nic& nic : nics_in_use(host, LinkLayer::ethernet)) {
    const Priorities* enabled = answer_for(host, nic, host.facts.pfc);
    if (enabled == nullptr) continue;
    const std::string plane = nic.planned ? host.cluster.inventory.plane_of(*nic.planned).name : "";
    baseline.add(host, {"priority " + listed(*enabled),
                        wanted.empty() ? Patterns{} : Patterns{"priority " + listed(wanted)}, nic.interface, plane});
  }
}

}  // namespace

Check roce_pfc() {
  return {{.id = "roce.pfc",
           .summary = "every RoCE port's PFC priorities match the profile, or else most other ports",
           .reads = "`dcb pfc show`.",
           .why = "If a NIC and its switch enable PFC on different priorities, packets are dropped under load.",
           .remedy = "Run `dcb pfc set dev INTERFACE prio-pfc all:off PRIORITY:on`.",
           .collector = OptionalCollector::qos,
           .blames = Blames::nic},
          compared(judge_roce_pfc)};
}

}  // namespace starctl::checks
