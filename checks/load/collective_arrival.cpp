#include "checks/load/late_ranks.h"
#include "checks/load/load_views.h"
#include "core/text.h"

namespace starctl::checks {
namespace {

void judge_collective_arrival(const CollectivesView& cluster, Findings& findings) {
  for (const auto& [host, lateness] : lateness_of_hosts(cluster)) {
    findings.on(host).require(
        !lateness.is_late, fmt::format("about {}, as the others", as_time(lateness.usual)),
        fmt::format("{}its sums took {}{}", lateness.is_late ? "late rank: " : "", as_time(lateness.computed),
                    lateness.is_late ? ", and the others waited " + as_time(lateness.others_waited) : ""));
  }
}

}  // namespace

Check collective_arrival() {
  return {{.id = "collective.arrival",
           .summary = "the host reaches a collective when the others do",
           .reads = "The time that each rank takes for the same sums, and how long the others then wait.",
           .why = "A host that computes slowly looks like a slow network to every other rank.",
           .remedy = "Look for other work on the host, and at its CPU frequency, temperature and cgroup limits."},
          judge_collective_arrival};
}

}  // namespace starctl::checks
