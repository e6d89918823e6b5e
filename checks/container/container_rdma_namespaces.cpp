#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_container_rdma_namespaces(const Host& host, Baseline& baseline) {
  if (!host.has(host.facts.rdma)) return;
  if (host.facts.rdma->empty()) return host.on().skip("no RDMA adapter");
  if (!host.has(host.facts.rdma_namespaces)) return;
  const auto wanted = host.profile.containers.rdma_namespaces;
  baseline.add(host, {std::string(name_of(*host.facts.rdma_namespaces)),
                      wanted ? Patterns{std::string(name_of(*wanted))} : Patterns{}});
}

}  // namespace

Check container_rdma_namespaces() {
  return {{.id = "container.rdma_namespaces",
           .weight = Weight::tuning,
           .summary = "RDMA's namespace mode is the profile's, or that of the host's siblings",
           .reads = "`rdma system show`.",
           .why = "In exclusive mode a container sees only the devices moved into it; in shared mode the SR-IOV "
                  "plugins cannot isolate them.",
           .remedy = "Set `options ib_core netns_mode=` in modprobe.d (1 is shared), and reboot."},
          compared(judge_container_rdma_namespaces)};
}

}  // namespace starctl::checks
