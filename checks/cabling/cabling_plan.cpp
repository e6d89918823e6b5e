#include "checks/opinions.h"
#include "core/text.h"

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
  Opinions opinions(cluster, findings);
  for (std::size_t i = 0; i < diff.states.size(); ++i) {
    if (diff.states[i] == CableState::as_planned) opinions.add(ends_of(id_at<CableId>(i))[0], fine("as planned"));
  }
}

}  // namespace

Check cabling_plan() {
  return {
      {.id = "cabling.plan",
       .summary = "every planned cable joins its two ports, at its speed",
       .reads =
           "LLDP from switches and hosts, or heard by the agent; on InfiniBand, the subnet and the adapters' GUIDs.",
       .why = "A crossed cable has a link, and passes every check of its ends.",
       .remedy = "Follow the work order.",
       .is_essential = true},
      judge_cabling_plan};
}

}  // namespace starctl::checks
