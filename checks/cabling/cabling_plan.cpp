#include "checks/port_results.h"

namespace starctl::checks {
namespace {

std::string end_named(const std::optional<CableEnd>& end) {
  return end ? fmt::format("{}:{}", end->device, end->port) : "no link";
}

void judge_cabling_plan(const CablingView& cluster, Findings& findings) {
  const CablingDiff& diff = cluster.fabric.cabling;
  for (const Difference& each : diff.differences) {
    if (each.kind == DifferenceKind::unexpected) continue;
    findings.on(each.at).fail(end_named(each.expected),
                              each.kind == DifferenceKind::miswired
                                  ? fmt::format("{}; {}", end_named(each.observed), each.detail)
                                  : each.detail,
                              each.remedy);
  }
  for (const auto& [device, why] : diff.unseen) findings.on(device).error(why);
  for (const Doubt& doubt : diff.doubts) {
    if (doubt.at.planned) findings.on(doubt.at).error(doubt.why);
  }
  PortResults results(cluster, findings);
  for (std::size_t i = 0; i < diff.states.size(); ++i) {
    if (diff.states[i] == CableState::as_planned) results.add(ends_of(id_at<CableId>(i))[0], passed("as planned"));
  }
}

}  // namespace

Check cabling_plan() {
  return {{.id = "cabling.plan",
           .summary = "every planned cable connects its two planned ports at the planned speed",
           .reads = "LLDP from switches, hosts or the agent. On InfiniBand, the subnet and the adapters' GUIDs.",
           .why = "A cable in the wrong port still has a link, so it passes every check of its two ports.",
           .remedy = "Recable as the work order of `starctl inventory diff` says.",
           .is_essential = true},
          judge_cabling_plan};
}

}  // namespace starctl::checks
