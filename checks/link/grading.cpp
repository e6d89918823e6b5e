#include "checks/link/grading.h"

#include <span>

#include "core/text.h"

namespace starctl {
namespace {

using Lanes = std::vector<GradedLane>;

double bits_on_lane(const BerPlan& plan, std::size_t lanes, Micros time) {
  return lane_bit_rate(Speed{plan.megabits}, static_cast<int>(lanes)) * seconds_in(time);
}

Result<Lanes> lanes_in_test_mode(const BerPlan& plan, const PrbsEnd& end) {
  if (!end.lanes) return end.lanes.error();
  if (plan.lanes > 0 && end.lanes->size() < plan.lanes)
    return Error{fmt::format("it counted {} of {}", counted(end.lanes->size(), "lane"), plan.lanes)};
  Lanes lanes;
  // With its link down a port shows all of its lanes, and not only those in use.
  const std::size_t width = plan.lanes > 0 ? plan.lanes : end.lanes->size();
  for (const LaneCount& lane : std::span(*end.lanes).first(width))
    lanes.push_back(
        {static_cast<int>(lanes.size()) + 1, lane.locked, lane.errors, 0, bits_on_lane(plan, width, end.counted_for)});
  return lanes;
}

Result<Lanes> lanes_from_counters(const BerPlan& plan, const LinkPort* port) {
  const Error uncounted{"it has no FEC error counters",
                        "Enable FEC and its counters, or fix what prevents a PRBS test: " + plan.why + "."};
  if (port != nullptr && port->counter(LinkCounter::uncorrectable) == nullptr) return uncounted;
  if (port == nullptr || !port->interval) return Error{"its counters were not read twice", "Run again."};
  if (port->state != LinkState::up || port->rise_of(LinkCounter::flaps) > 0U) return Lanes{{.locked = false}};
  if (const auto why = fec_counter_trouble(*port)) return *why;
  const auto uncorrectable = port->rise_of(LinkCounter::uncorrectable);
  const auto corrected = port->rise_of(LinkCounter::corrected_bits);
  Lanes lanes;
  for (const Sampled& lane : port->lane_errors) {
    if (lane.rise)
      lanes.push_back({static_cast<int>(lanes.size()) + 1, true, *lane.rise, uncorrectable.value_or(0),
                       bits_on_lane(plan, port->lane_errors.size(), *port->interval)});
  }
  if (uncorrectable && !lanes.empty() && lanes.size() == port->lane_errors.size()) return lanes;
  // Without FEC, these counters stay at zero even if there are errors.
  if (!corrected || !uncorrectable || port->fec == Fec::none) return uncounted;
  const auto width = static_cast<std::size_t>(lanes_of(*port));
  return Lanes{{std::nullopt, true, *corrected, *uncorrectable,
                bits_on_lane(plan, width, *port->interval) * static_cast<double>(width)}};
}

}  // namespace

GradedLane grade_lane(GradedLane counted, Ber limit, Ratio confidence) {
  counted.limit = limit;
  if (!counted.locked || counted.uncorrectable > 0) counted.grade = Grade::fail;
  if (!counted.locked || counted.bits <= 0) return counted;
  counted.bound = upper_bound(counted.errors, counted.bits, confidence);
  const double seen = static_cast<double>(counted.errors) / counted.bits;
  // Rounding must not fail a test that ran for exactly the required time.
  const double bound = counted.bound.value * (1 - 1e-6);
  if (counted.grade) return counted;
  if (bound <= limit.value) {
    counted.grade = bound <= limit.value * kExcellentFactor ? Grade::excellent : Grade::good;
  } else if (counted.errors > 0 && bound <= limit.value * kMarginalFactor) {
    counted.grade = Grade::marginal;
  } else if (seen > limit.value) {
    counted.grade = Grade::fail;
  }
  return counted;
}

std::vector<GradedCable> grade_cables(const Inventory& inventory, const PrbsEvidence& evidence,
                                      const FabricView& counters, const LinkLimits& limits) {
  std::vector<GradedCable> graded;
  for (const auto& entry : evidence.plans) {
    const BerPlan& plan = entry.second;
    const auto grade_end = [&](PortId port) {
      Result<Lanes> lanes = Error{"the run ended before it was tested", "Run again."};
      if (plan.method == BerMethod::prbs && evidence.ends.contains(port))
        lanes = lanes_in_test_mode(plan, evidence.ends.at(port));
      if (plan.method == BerMethod::fec_counters) lanes = lanes_from_counters(plan, counters.at(port));
      for (std::size_t i = 0; lanes && i < lanes->size(); ++i)
        (*lanes)[i] = grade_lane((*lanes)[i], plan.has_fec ? limits.max_raw_ber : limits.max_ber, limits.confidence);
      return GradedEnd{{inventory.owner(port).name, inventory[port].name}, std::move(lanes)};
    };
    const auto [a, b] = ends_of(entry.first);
    graded.push_back({entry.first, plan, {grade_end(a), grade_end(b)}, limits.confidence});
  }
  return graded;
}

}  // namespace starctl
