#include "checks/link/links.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

std::string lane_text(const GradedCable& cable, const GradedEnd& end, const GradedLane& lane) {
  const std::string place =
      fmt::format("{}{}", lane.lane ? fmt::format("lane {} into ", *lane.lane) : "into ", end.name.device);
  const std::string method = cable.plan.method == BerMethod::prbs ? "PRBS31" : "FEC counters";
  if (!lane.locked)
    return fmt::format("Fail by {}: {}{}", method, place,
                       cable.plan.method == BerMethod::prbs ? " did not lock" : ", the link dropped");
  return fmt::format("{} by {}: {}, {}{}, BER below {} at {}", lane.grade ? name_of(*lane.grade) : "No grade", method,
                     place, counted(lane.errors, "error"),
                     lane.uncorrectable > 0 ? fmt::format(" and {} uncorrectable", lane.uncorrectable) : "",
                     bound_text(lane.bound), to_string(cable.confidence));
}

Opinion opinion_of_lane(const GradedCable& cable, const GradedEnd& end, const GradedLane& lane) {
  if (!lane.grade) return untold({lane_text(cable, end, lane), "Test for longer: ask for a lower rate with --ber."});
  if (*lane.grade == Grade::fail) return bad("Good or better", lane_text(cable, end, lane));
  if (*lane.grade == Grade::marginal) return doubtful("Good or better", lane_text(cable, end, lane));
  return fine(cable.plan.method == BerMethod::prbs ? "Good or better by PRBS31" : "Good or better by FEC counters");
}

Opinion opinion_of_test(const LinksView& cluster, const GradedCable& cable) {
  const PrbsEvidence& evidence = cluster.facts.prbs;
  if (cable.plan.method == BerMethod::none) return untold({cable.plan.why, "Mend that, and test again."});
  if (!cluster.context.apply) return waits_for_apply("it was not tested, without --apply");
  Opinion worst = fine("");
  for (std::size_t side = 0; side < 2; ++side) {
    const PortId port = ends_of(cable.cable).at(side);
    const GradedEnd& end = cable.ends.at(side);
    const auto worsen = [&](Opinion opinion) {
      if (opinion.status > worst.status || worst.observed.empty()) worst = std::move(opinion);
    };
    if (const auto stuck = evidence.ends.contains(port) ? evidence.ends.at(port).not_restored : std::nullopt)
      return bad("back in service", stuck->message, stuck->remedy);
    if (!end.lanes && !evidence.refusals.empty() && !evidence.ends.contains(port)) return moot("a guard refused");
    if (!end.lanes)
      worsen(untold({fmt::format("{}: {}", end.name.device, end.lanes.error().message), end.lanes.error().remedy}));
    for (std::size_t lane = 0; end.lanes && lane < end.lanes->size(); ++lane)
      worsen(opinion_of_lane(cable, end, (*end.lanes)[lane]));
  }
  return worst;
}

void judge_link_prbs(const LinksView& cluster, Findings& findings) {
  for (const auto& [device, why] : cluster.facts.prbs.refusals) findings.on(device).error(why);
  Opinions opinions(cluster, findings);
  for (const GradedCable& cable : cluster.grades)
    opinions.add(ends_of(cable.cable)[0], opinion_of_test(cluster, cable));
  for (const CableId cable : scanned_cables(cluster)) {
    if (cluster.facts.prbs.plans.contains(cable)) continue;
    opinions.add(ends_of(cable)[0], cluster.context.apply ? untold({"the run ended before it was tested", "Run again."})
                                                          : waits_for_apply("it takes links down, and needs --apply"));
  }
}

}  // namespace

Check link_prbs() {
  return {{.id = "link.prbs",
           .summary = "every lane is graded Good or better in a bit error test",
           .reads = "PRBS31 through mlxlink or a device's `prbs` template; FEC's counters where a link has neither, or "
                    "must stay up.",
           .why = "A pattern at full rate finds a marginal lane that an idle link hides.",
           .remedy = "Clean the fibre at both ends and test again; then replace the module or the cable.",
           .costly = Costly::prbs},
          judge_link_prbs};
}

}  // namespace starctl::checks
