#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_net_rp_filter(const Host& host) {
  if (host.profile.nic.rail_routing != true) return host.on().skip("the profile does not ask for it");
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.ipv4_settings)) return;
  for (const Interface* rail : rails) {
    const auto found = host.facts.ipv4_settings->find(rail->name);
    if (found == host.facts.ipv4_settings->end()) host.on(rail->name).error({"its settings are unreadable"});
    if (found != host.facts.ipv4_settings->end())
      host.on(rail->name).tune(found->second.rp_filter != 1, "0 or 2", fmt::to_string(found->second.rp_filter));
  }
}

}  // namespace

Check net_rp_filter() {
  return {{.id = "net.rp_filter",
           .weight = Weight::tuning,
           .summary = "on a host with several rails, none filters by strict reverse path",
           .reads = "rp_filter under /proc/sys/net/ipv4/conf: the greater of `all` and the interface's own.",
           .why = "Strict filtering drops, without a word, what arrives on one rail when the way back is by another.",
           .remedy = "Set net.ipv4.conf.all.rp_filter and each rail's to 2 or 0.",
           .blames = Blames::nic,
           .profile_key = "nic.rail_routing"},
          each_host(judge_net_rp_filter)};
}

}  // namespace starctl::checks
