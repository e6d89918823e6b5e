#include <algorithm>

#include "checks/declarations.h"
#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

bool shares_subnet(const Interface& rail, const std::vector<const Interface*>& rails) {
  const InterfaceAddress own = rail.addresses.front();
  return std::any_of(rails.begin(), rails.end(), [&](const Interface* other) {
    return other != &rail && std::uint64_t{own.ip.bits ^ other->addresses.front().ip.bits} >> (32U - own.prefix) == 0;
  });
}

void judge_net_arp(const Host& host) {
  if (host.profile.nic.rail_routing != true) return host.on().skip("the profile does not ask for it");
  const auto rails = rails_of(host);
  if (rails.empty() || !host.has(host.facts.ipv4_settings)) return;
  for (const Interface* rail : rails) {
    const auto found = host.facts.ipv4_settings->find(rail->name);
    const Ipv4Settings settings = found == host.facts.ipv4_settings->end() ? Ipv4Settings{} : found->second;
    const bool answers_for_own =
        (settings.arp_ignore == 1 || settings.arp_ignore == 2 || settings.arp_filter == 1) && settings.arp_announce > 0;
    if (!answers_for_own && !shares_subnet(*rail, rails)) {
      host.on(rail->name).pass("it has a subnet of its own");
    } else {
      host.on(rail->name)
          .tune(answers_for_own, "arp_ignore 1, arp_announce 2",
                concat("arp_ignore ", settings.arp_ignore, ", arp_announce ", settings.arp_announce));
    }
  }
}

}  // namespace

Check net_arp() {
  return {{.id = "net.arp",
           .weight = Weight::tuning,
           .summary = "rails that share a subnet each answer ARP for their own address alone",
           .reads = "arp_ignore, arp_announce and arp_filter under /proc/sys/net/ipv4/conf.",
           .why = "By default every interface answers for every address, so a peer learns another rail's MAC and RDMA "
                  "connections time out.",
           .remedy = "Set net.ipv4.conf.all.arp_ignore=1 and arp_announce=2.",
           .blames = Blames::nic},
          each_host(judge_net_arp)};
}

}  // namespace starctl::checks
