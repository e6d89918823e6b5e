#include "checks/container/containers.h"

namespace starctl::checks {

Judgement<Cluster> each_container(void (*judge)(const Host&, const ContainerView&)) {
  return [judge](const Cluster& cluster, Findings& findings) {
    const std::string& name = cluster.context.container;
    const bool runs_somewhere = std::ranges::any_of(
        cluster.hosts, [&](DeviceId id) { return cluster.facts[id].container && cluster.facts[id].container->found; });
    for (const Host& host : hosts_in(cluster, findings)) {
      if (host.skip_if(name.empty(), "--container was not given") || !host.has(host.facts.container)) continue;
      if (host.facts.container->found) {
        judge(host, *host.facts.container);
      } else if (runs_somewhere) {
        host.on().skip("the container does not run here");
      } else {
        host.on().error({fmt::format("no host runs a container or pod '{}'", name),
                         "Give its name or id, or pid:N for a process inside it."});
      }
    }
  };
}

}  // namespace starctl::checks
