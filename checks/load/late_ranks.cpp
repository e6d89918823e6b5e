#include "checks/load/late_ranks.h"

#include <cmath>

#include "checks/load/fault_localization.h"

namespace starctl::checks {

// The limits are above the difference between two CPU generations, and above the usual scheduler noise in five tries.
std::map<DeviceId, Lateness> lateness_of_hosts(const Cluster& cluster) {
  constexpr double kLateFactor = 3;
  constexpr double kSlowCpuFactor = 1.6;
  constexpr Millis kLeastLateness{20};
  std::map<DeviceId, Lateness> hosts;
  for (const CollectiveRun& run : cluster.facts.load.collectives) {
    std::vector<double> computed;
    std::vector<double> waited;
    for (const Member& member : run.members) {
      if (!member.report || member.report->cells.empty()) continue;
      computed.push_back(static_cast<double>(member.report->computed.count()));
      waited.push_back(static_cast<double>(member.report->waited.count()));
    }
    if (computed.size() < 3 || computed.size() < run.members.size()) continue;
    const Micros usual(std::llround(median_of(computed)));
    const Micros others_waited(std::llround(median_of(waited)));
    for (const Member& member : run.members) {
      const Micros own = member.report->computed;
      const auto exceeds = [&](double factor) { return own > factor * usual && own > usual + kLeastLateness; };
      if (!hosts[member.host].is_late)
        hosts[member.host] = {own, usual, others_waited, exceeds(kLateFactor), exceeds(kSlowCpuFactor)};
    }
  }
  return hosts;
}

}  // namespace starctl::checks
