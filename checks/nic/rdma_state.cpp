#include <algorithm>

#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

// Without a plan, guesses whether a down port is needed from how many ports of its model are up. If its card has
// another port up, three quarters must be up, because dual-port cards often have one cable. Otherwise two are enough.
bool seems_needed(const RdmaPort& port, const std::vector<RdmaPort>& all) {
  const auto is_up = [](const RdmaPort& other) { return other.state == LinkState::up; };
  if (port.state == LinkState::initialising || std::ranges::none_of(all, is_up)) return true;
  const auto is_peer = [&](const RdmaPort& other) {
    return other.model == port.model && other.layer == port.layer && !other.is_virtual_function;
  };
  const auto peers = std::ranges::count_if(all, is_peer);
  const auto peers_up = std::ranges::count_if(all, [&](const auto& other) { return is_peer(other) && is_up(other); });
  const bool card_up =
      std::ranges::any_of(all, [&](const auto& each) { return is_up(each) && each.card == port.card; });
  return !port.is_virtual_function && (card_up ? peers_up * 4 >= peers * 3 : peers_up >= 2);
}

void judge_unplanned_port(const Host& host, const RdmaPort& port) {
  const std::string observed(name_of(port.state.value_or(LinkState::no_link)));
  const bool is_needed = seems_needed(port, *host.facts.rdma);
  if (!port.state) return host.on(port.name()).error({"the port's state is unreadable"});
  if (port.state == LinkState::up || (is_needed && !host.profile.nic.count))
    return host.on(port.name()).require(port.state == LinkState::up, "up", observed);
  if (host.profile.nic.count)
    return host.on(port.name()).skip(observed + "; rdma.devices counts the ports that are up");
  host.on(port.name()).warn("up, unless it has no cable", observed);
}

void judge_rdma_state(const Host& host) {
  if (!host.has_planned_ports()) {
    if (!has_rdma_adapter(host)) return;
    for (const RdmaPort& port : *host.facts.rdma) judge_unplanned_port(host, port);
    return;
  }
  for (const Nic& nic : nics_in_use(host)) {
    const LinkState state = nic.port->state.value_or(LinkState::no_link);
    if (!nic.planned || find_interface(host.cluster.inventory, *nic.planned, host.facts)->state != LinkState::up) {
      host.on(nic.port->name()).skip("its link is down; see port.state");
    } else {
      host.on(nic.port->name()).require(state == LinkState::up, "up", std::string(name_of(state)));
    }
  }
}

}  // namespace

Check rdma_state() {
  return {{.id = "rdma.state",
           .summary = "every RDMA port that the host relies on is active",
           .reads = "state and phys_state under /sys/class/infiniband. Without a plan, a down port fails if others of "
                    "its model are up, and only warns if it may be a spare.",
           .why = "NCCL does not use an inactive port, so the host's GPUs must share the remaining ports.",
           .remedy = "For a port in Init, start the subnet manager. Otherwise enable both ends, and reseat the cable.",
           .blames = Blames::nic,
           .fails_on_down_link = true},
          each_host(judge_rdma_state)};
}

}  // namespace starctl::checks
