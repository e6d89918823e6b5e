#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_rdma_rate(const Cluster& cluster, Findings& findings) {
  const auto kind_of = [](const RdmaPort& port) {
    return fmt::format("{} {} {}", port.model, port.board, name_of(port.layer));
  };
  const auto is_rated = [](const RdmaPort& port) { return port.state == LinkState::up && port.rate; };
  Norm<Speed> norm;
  for (const DeviceId id : cluster.hosts) {
    for (const RdmaPort& port : cluster.facts[id].rdma.or_empty()) {
      if (is_rated(port)) norm.add(kind_of(port), port.rate.value_or(Speed{}));
    }
  }
  for (const DeviceId id : cluster.hosts) {
    const Host host = host_in(cluster, id, findings);
    if (!cluster.inventory.ports_of(id).empty()) host.on().skip("port.speed judges the ports of the plan");
    if (!cluster.inventory.ports_of(id).empty() || !host.has(host.facts.rdma)) continue;
    const auto& ports = *host.facts.rdma;
    if (std::none_of(ports.begin(), ports.end(), is_rated)) host.on().skip("no RDMA port is up");
    for (const RdmaPort& port : ports) {
      if (!is_rated(port)) continue;
      const Speed rate = port.rate.value_or(Speed{});
      const Speed usual = norm.usual(kind_of(port)).value_or(rate);
      // The same model may serve storage at a lower speed, so a slow port on every host is by design.
      const bool may_be_by_design = port.model.empty() || host.profile.nic.count ||
                                    std::count_if(ports.begin(), ports.end(), [&](const auto& other) {
                                      return is_rated(other) && other.rate == rate && kind_of(other) == kind_of(port);
                                    }) > 1;
      auto subject = host.on(port.name());
      if (norm.size(kind_of(port)) == 1) {
        std::move(subject).skip(to_string(rate) + "; there is no other to compare with");
      } else if (may_be_by_design) {
        std::move(subject).advise(rate >= usual, to_string(usual) + ", as on most", to_string(rate));
      } else {
        std::move(subject).require(rate >= usual, to_string(usual) + ", as on most", to_string(rate));
      }
    }
  }
}

}  // namespace

Check rdma_rate() {
  return {{.id = "rdma.rate",
           .summary = "every active RDMA port that is not in the plan runs as fast as most of its model",
           .reads = "rate under /sys/class/infiniband. port.speed judges the ports of the plan.",
           .why = "A link that came up on fewer lanes or at a lower speed shows no errors, and slows every collective.",
           .remedy = "Reseat or replace the cable, and check the speed set at both ends.",
           .blames = Blames::nic},
          judge_rdma_rate};
}

}  // namespace starctl::checks
