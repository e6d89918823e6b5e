#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_net_rp_filter(const Host& host) {
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.ipv4_settings)) return;
  for (const Interface* rail : rails) {
    const auto found = host.facts.ipv4_settings->find(rail->name);
    if (found == host.facts.ipv4_settings->end()) host.on(rail->name).error({"its IPv4 settings are unreadable"});
    if (found != host.facts.ipv4_settings->end())
      host.on(rail->name).tune(found->second.rp_filter != 1, "0 or 2", fmt::to_string(found->second.rp_filter));
  }
}

}  // namespace

Check net_rp_filter() {
  return {{.id = "net.rp_filter",
           .weight = Weight::tuning,
           .summary = "on a host with several rails, no rail uses strict reverse path filtering",
           .reads = "rp_filter under /proc/sys/net/ipv4/conf: the higher of `all` and the interface's own value.",
           .why = "Strict filtering silently drops a packet if the route back to its sender uses another rail.",
           .remedy = "Set rp_filter to 2 or 0, in net.ipv4.conf.all and for each rail.",
           .blames = Blames::nic,
           .profile_key = "nic.rail_routing"},
          each_host(judge_net_rp_filter)};
}

}  // namespace starctl::checks
