#include "checks/nic/nics.h"
#include "checks/nic/rails.h"

namespace starctl::checks {
namespace {

void judge_net_rail_routes(const Host& host) {
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.routing)) return;
  for (const Interface* rail : rails) {
    const std::string wrong = misrouting_of(*host.facts.routing, *rail, rails);
    host.on(rail->name).tune(wrong.empty(), "its own route", wrong.empty() ? "its own route" : wrong);
  }
}

}  // namespace

Check net_rail_routes() {
  return {{.id = "net.rail_routes",
           .weight = Weight::tuning,
           .summary = "on a host with several rails, traffic from each rail's address leaves through that rail",
           .reads = "`ip rule` and `ip route show table all`.",
           .why = "Linux routes by destination. Without source rules, replies and RDMA traffic use the first rail.",
           .remedy = "Give each rail its own routing table and a rule: `ip rule add from ADDRESS table N`.",
           .blames = Blames::nic,
           .profile_key = "nic.rail_routing"},
          each_host(judge_net_rail_routes)};
}

}  // namespace starctl::checks
