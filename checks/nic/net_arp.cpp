#include "checks/nic/nics.h"
#include "checks/nic/rails.h"

namespace starctl::checks {
namespace {

void judge_net_arp(const Host& host) {
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.ipv4_settings)) return;
  for (const Interface* rail : rails) {
    const auto found = host.facts.ipv4_settings->find(rail->name);
    const Ipv4Settings settings = found == host.facts.ipv4_settings->end() ? Ipv4Settings{} : found->second;
    const bool answers_for_own = answers_for_its_own(settings);
    const auto observed = fmt::format("arp_ignore {}, arp_announce {}", settings.arp_ignore, settings.arp_announce);
    if (!answers_for_own && !shares_subnet(*rail, rails)) {
      host.on(rail->name).pass("the rail has its own subnet");
    } else {
      host.on(rail->name).tune(answers_for_own, "arp_ignore 1, arp_announce 2", observed);
    }
  }
}

}  // namespace

Check net_arp() {
  return {{.id = "net.arp",
           .weight = Weight::tuning,
           .summary = "each rail that shares a subnet answers ARP requests only for its own address",
           .reads = "arp_ignore, arp_announce and arp_filter under /proc/sys/net/ipv4/conf.",
           .why = "By default any interface answers for any address. Peers learn the wrong MAC, and RDMA times out.",
           .remedy = "Set net.ipv4.conf.all.arp_ignore=1 and arp_announce=2.",
           .blames = Blames::nic,
           .profile_key = "nic.rail_routing"},
          each_host(judge_net_arp)};
}

}  // namespace starctl::checks
