#include "checks/nic/nics.h"

namespace starctl::checks {
namespace {

void judge_roce_trust(const Host& host, const Nic& nic) {
  const Trust* trust = answer_for(host, nic, host.facts.trust);
  if (trust == nullptr) return;
  const std::string observed(name_of(*trust));
  if (const auto wanted = host.profile.nic.trust)
    return host.on(nic.interface).require(*trust == *wanted, std::string(name_of(*wanted)), observed);
  host.on(nic.interface).advise(*trust == Trust::dscp, "dscp", observed);
}

}  // namespace

Check roce_trust() {
  return {{.id = "roce.trust",
           .summary = "every RoCE port classifies traffic by DSCP, or has the trust mode that the profile sets",
           .reads = "`dcb app show`.",
           .why = "A routed packet has no VLAN priority, so a port that trusts PCP puts RoCE in the lossy class.",
           .remedy = "Run `mlnx_qos -i INTERFACE --trust dscp`, or add a dscp-prio entry with `dcb app`.",
           .collector = OptionalCollector::qos,
           .blames = Blames::nic},
          each_nic(judge_roce_trust, LinkLayer::ethernet)};
}

}  // namespace starctl::checks
