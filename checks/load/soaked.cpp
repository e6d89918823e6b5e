#include "checks/load/soaked.h"

namespace starctl::checks {

void each_soaked_host(const SoakView& cluster, Findings& findings,
                      const std::function<void(DeviceId, const SoakFacts&)>& judge) {
  for (const DeviceId host : cluster.hosts) {
    const auto found = cluster.facts.load.soak.find(host);
    if (found != cluster.facts.load.soak.end()) {
      judge(host, found->second);
    } else if (cluster.settings.only_with_apply && !cluster.context.apply) {
      findings.on(host).because(ErrorKind::needs_apply).skip("the soak runs only with --apply or --soak TIME");
    } else {
      findings.on(host).error(why_unmeasured(cluster, host, "the soak did not start"));
    }
  }
}

}  // namespace starctl::checks
