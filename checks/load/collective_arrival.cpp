#include "checks/load/late_ranks.h"
#include "checks/load/load_views.h"

namespace starctl::checks {
namespace {

void judge_collective_arrival(const CollectivesView& cluster, Findings& findings) {
  for (const auto& [host, lateness] : lateness_of_hosts(cluster)) {
    findings.on(host).require(
        !lateness.is_late, fmt::format("about {}, like the other hosts", as_time(lateness.usual)),
        fmt::format("{}its computation took {}{}", lateness.is_late ? "late rank: " : "", as_time(lateness.computed),
                    lateness.is_late ? ", and the others waited " + as_time(lateness.others_waited) : ""));
  }
}

}  // namespace

Check collective_arrival() {
  return {{.id = "collective.arrival",
           .summary = "the host reaches each collective at about the same time as the other hosts",
           .reads = "The time that each rank takes for the same computation, and how long the others wait for it.",
           .why = "A host that computes slowly looks like a slow network to every other rank.",
           .remedy = "Look for other work on the host. Check its CPU frequency, temperature and cgroup limits."},
          judge_collective_arrival};
}

}  // namespace starctl::checks
