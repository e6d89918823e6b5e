#include "checks/load/soaked.h"

namespace starctl::checks {

void each_soaked_host(const Cluster& cluster, Findings& findings,
                      const std::function<void(DeviceId, const SoakFacts&)>& judge) {
  for (const DeviceId host : loaded_hosts(cluster)) {
    const auto found = cluster.facts.load.soak.find(host);
    if (found != cluster.facts.load.soak.end()) {
      judge(host, found->second);
    } else if (cluster.load->needs_apply && !cluster.context.apply) {
      findings.on(host).skip("the soak runs only with --apply or --soak TIME");
    } else {
      findings.on(host).error(why_unmeasured(cluster, host, "the soak did not start"));
    }
  }
}

}  // namespace starctl::checks
