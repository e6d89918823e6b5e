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
  for (const Host& host : hosts_in(cluster, findings)) {
    if (host.skip_if(host.has_planned_ports(), "port.speed checks the planned ports") || !host.has(host.facts.rdma))
      continue;
    const auto& ports = *host.facts.rdma;
    if (std::ranges::none_of(ports, is_rated)) host.on().skip("no RDMA port is up");
    for (const RdmaPort& port : ports) {
      if (!is_rated(port)) continue;
      const Speed rate = port.rate.value_or(Speed{});
      const Speed usual = norm.usual(kind_of(port)).value_or(rate);
      // The same model may serve storage at a lower speed, so several slow ports may be intended.
      const auto same_rate = std::ranges::count_if(ports, [&](const auto& other) {
        return is_rated(other) && other.rate == rate && kind_of(other) == kind_of(port);
      });
      const bool may_be_by_design = port.model.empty() || host.profile.nic.count || same_rate > 1;
      if (norm.size(kind_of(port)) == 1) {
        host.on(port.name()).skip(to_string(rate) + "; nothing to compare it with");
      } else if (rate < usual) {
        host.fail_or_warn(port.name(), !may_be_by_design, to_string(usual) + ", as on most ports", to_string(rate));
      } else {
        host.on(port.name()).pass(to_string(rate));
      }
    }
  }
}

}  // namespace

Check rdma_rate() {
  return {{.id = "rdma.rate",
           .summary = "every active RDMA port outside the plan is at least as fast as most ports of its model",
           .reads = "rate under /sys/class/infiniband. Planned ports are checked by port.speed.",
           .why = "A link that came up on fewer lanes or at a lower speed shows no errors, and slows every collective.",
           .remedy = "Reseat or replace the cable, and check the speed set at both ends.",
           .blames = Blames::nic},
          judge_rdma_rate};
}

}  // namespace starctl::checks
