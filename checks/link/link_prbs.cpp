#include "checks/link/links.h"

namespace starctl::checks {
namespace {

std::string lane_text(const GradedCable& cable, const GradedEnd& end, const GradedLane& lane) {
  const std::string place = (lane.lane ? fmt::format("lane {} into ", *lane.lane) : "into ") + end.name.device;
  const std::string method = cable.plan.method == BerMethod::prbs ? "PRBS31" : "FEC counters";
  if (!lane.locked)
    return fmt::format("Fail by {}: {}{}", method, place,
                       cable.plan.method == BerMethod::prbs ? " did not lock" : ", the link dropped");
  return fmt::format("{} by {}: {}, {}{}, BER below {} at {}", lane.grade ? name_of(*lane.grade) : "No grade", method,
                     place, counted(lane.errors, "error"),
                     lane.uncorrectable > 0 ? fmt::format(" and {} uncorrectable", lane.uncorrectable) : "",
                     bound_text(lane.bound), to_string(cable.confidence));
}

PortResult result_of_lane(const GradedCable& cable, const GradedEnd& end, const GradedLane& lane) {
  if (!lane.grade)
    return undetermined({lane_text(cable, end, lane), "Test for longer by setting a lower target rate with --ber."});
  if (*lane.grade == Grade::fail) return failed("Good or better", lane_text(cable, end, lane));
  if (*lane.grade == Grade::marginal) return warned("Good or better", lane_text(cable, end, lane));
  return passed(cable.plan.method == BerMethod::prbs ? "Good or better by PRBS31" : "Good or better by FEC counters");
}

PortResult result_of_test(const LinksView& cluster, const GradedCable& cable) {
  const PrbsEvidence& evidence = cluster.facts.prbs;
  if (cable.plan.method == BerMethod::none) return undetermined({cable.plan.why, "Fix that, and test again."});
  if (!cluster.context.apply) return waits_for_apply("it was not tested, because --apply was not given");
  PortResult worst = passed("");
  for (std::size_t side = 0; side < 2; ++side) {
    const PortId port = ends_of(cable.cable).at(side);
    const GradedEnd& end = cable.ends.at(side);
    const auto worsen = [&](PortResult result) {
      if (result.status > worst.status || worst.observed.empty()) worst = std::move(result);
    };
    if (const auto stuck = evidence.ends.contains(port) ? evidence.ends.at(port).not_restored : std::nullopt)
      return failed("back in service", stuck->message, stuck->remedy);
    if (!end.lanes && !evidence.refusals.empty() && !evidence.ends.contains(port))
      return skipped("a safety check refused the test");
    if (!end.lanes)
      worsen(
          undetermined({fmt::format("{}: {}", end.name.device, end.lanes.error().message), end.lanes.error().remedy}));
    for (std::size_t lane = 0; end.lanes && lane < end.lanes->size(); ++lane)
      worsen(result_of_lane(cable, end, (*end.lanes)[lane]));
  }
  return worst;
}

void judge_link_prbs(const LinksView& cluster, Findings& findings) {
  for (const auto& [device, why] : cluster.facts.prbs.refusals) findings.on(device).error(why);
  PortResults results(cluster, findings);
  for (const GradedCable& cable : cluster.grades) results.add(ends_of(cable.cable)[0], result_of_test(cluster, cable));
  for (const CableId cable : scanned_cables(cluster)) {
    if (cluster.facts.prbs.plans.contains(cable)) continue;
    results.add(ends_of(cable)[0], cluster.context.apply
                                       ? undetermined({"the run ended before it was tested", "Run again."})
                                       : waits_for_apply("it takes links down, and needs --apply"));
  }
}

}  // namespace

Check link_prbs() {
  return {{.id = "link.prbs",
           .summary = "every lane is graded Good or better in a bit error test",
           .reads = "PRBS31 through mlxlink or a `prbs` template; FEC counters if a link has neither or must stay up.",
           .why = "A test pattern at line rate finds a marginal lane that shows no errors on an idle link.",
           .remedy = "Clean the fibre at both ends and test again. If it fails, replace the transceiver or cable.",
           .collector = OptionalCollector::prbs},
          judge_link_prbs};
}

}  // namespace starctl::checks
