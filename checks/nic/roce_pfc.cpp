#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_pfc(const Host& host, Baseline& baseline) {
  const auto& wanted = host.profile.nic.pfc_priorities;
  for (const Nic& nic : nics_in_use(host, LinkLayer::ethernet)) {
    const Priorities* enabled = answer_for(host, nic, host.facts.pfc);
    if (enabled == nullptr) continue;
    auto sorted = wanted;
    std::sort(sorted.begin(), sorted.end());
    const std::string plane = nic.planned ? host.cluster.inventory.plane_of(*nic.planned).name : "";
    baseline.add(host, {"priority " + listed(*enabled),
                        wanted.empty() ? Patterns{} : Patterns{"priority " + listed(sorted)}, nic.interface, plane});
  }
}

}  // namespace

Check roce_pfc() {
  return {{.id = "roce.pfc",
           .summary = "every RoCE port has PFC on the profile's priorities, or on those of most ports",
           .reads = "`dcb pfc show`.",
           .why = "A port that pauses on another priority than its switch drops packets under load, and only then.",
           .remedy = "Run `dcb pfc set dev INTERFACE prio-pfc all:off PRIORITY:on`.",
           .costly = Costly::qos,
           .blames = Blames::nic},
          compared(judge_roce_pfc)};
}

}  // namespace starctl::checks
