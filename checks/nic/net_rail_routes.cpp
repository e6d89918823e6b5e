#include "checks/nic/nics.h"
#include "checks/nic/rails.h"

namespace starctl::checks {
namespace {

void judge_net_rail_routes(const Host& host) {
  if (host.profile.nic.rail_routing != true) return host.on().skip("the profile does not ask for it");
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.routing)) return;
  for (const Interface* rail : rails) {
    const std::string wrong = misrouting_of(*host.facts.routing, *rail, rails);
    host.on(rail->name).tune(wrong.empty(), "a route of its own", wrong.empty() ? "a route of its own" : wrong);
  }
}

}  // namespace

Check net_rail_routes() {
  return {{.id = "net.rail_routes",
           .weight = Weight::tuning,
           .summary = "on a host with several rails, traffic from each rail's address leaves by that rail",
           .reads = "`ip rule` and `ip route show table all`.",
           .why = "Linux routes by destination alone, so without a rule for each source, replies and RDMA connections "
                  "take the first rail.",
           .remedy = "Give each rail a table with its own route, and a rule: `ip rule add from ADDRESS table N`.",
           .blames = Blames::nic,
           .profile_key = "nic.rail_routing"},
          each_host(judge_net_rail_routes)};
}

}  // namespace starctl::checks
