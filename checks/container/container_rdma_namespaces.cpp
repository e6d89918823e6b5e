#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_container_rdma_namespaces(const Host& host, Baseline& baseline) {
  if (!has_rdma_adapter(host) || !host.has(host.facts.rdma_namespaces)) return;
  const auto wanted = host.profile.containers.rdma_namespaces;
  baseline.add(host, {std::string(name_of(*host.facts.rdma_namespaces)),
                      wanted ? Patterns{std::string(name_of(*wanted))} : Patterns{}});
}

}  // namespace

Check container_rdma_namespaces() {
  return {{.id = "container.rdma_namespaces",
           .weight = Weight::tuning,
           .summary = "the RDMA network namespace mode matches the profile, or else most other hosts",
           .reads = "`rdma system show`.",
           .why = "Exclusive mode hides devices not moved into a container. Shared mode prevents SR-IOV isolation.",
           .remedy = "Set `options ib_core netns_mode=` in modprobe.d (1 is shared), and reboot."},
          compared(judge_container_rdma_namespaces)};
}

}  // namespace starctl::checks
