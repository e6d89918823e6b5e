#include <algorithm>
#include <map>

#include "checks/port_results.h"

namespace starctl::checks {
namespace {

void judge_plan_speeds(const PlanView& cluster, Findings& findings) {
  const Inventory& inventory = cluster.inventory;
  std::map<CableJob, std::map<Speed, std::size_t>> speeds;
  const bool any_cable_sets_speed =
      std::ranges::any_of(inventory.cables(), [](const Cable& cable) { return cable.speed.has_value(); });
  for (std::size_t i = 0; any_cable_sets_speed && i < inventory.cables().size(); ++i) {
    if (const auto speed = inventory.planned_speed(id_at<CableId>(i)))
      ++speeds[inventory.job_of(id_at<CableId>(i))][*speed];
  }
  std::erase_if(speeds, [](const auto& job) { return job.second.size() == 1; });
  PortResults results(cluster, findings);
  for (std::size_t i = 0; i < inventory.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    const auto speed = inventory.planned_speed(cable);
    const auto job = speeds.empty() ? speeds.end() : speeds.find(inventory.job_of(cable));
    PortResult result = speed ? passed("speeds match") : skipped("no speed");
    if (speed && job != speeds.end()) {
      const auto weight = [&](const auto& each) {
        return std::pair(each.second, each.first == inventory[inventory[cable].plane].speed);
      };
      const Speed usual = std::ranges::max_element(job->second, {}, weight)->first;
      if (usual != speed)
        result = failed(to_string(usual) + ", like comparable cables",
                        fmt::format("{}: {}", inventory.place_of(cable), to_string(*speed)));
    }
    results.add(ends_of(cable)[0], std::move(result));
  }
}

}  // namespace

Check plan_speeds() {
  return {{.id = "plan.speeds",
           .summary = "comparable cables have the same planned speed",
           .reads = "The planned speeds. Switch cables are compared by their two tiers, and host cables by port name.",
           .why = "Routing gives a slow cable the same share of traffic as a fast one.",
           .remedy = "Correct the speed in that row of the cable sheet."},
          judge_plan_speeds};
}

}  // namespace starctl::checks
