#include "checks/link/links.h"

namespace starctl::checks {
namespace {

void judge_bgp_sessions(const LinksView& cluster, Findings& findings) {
  const auto judge = [&](DeviceId id, const PortTable& table) {
    if (!findings.has(id, table.bgp)) return;
    const std::size_t before = findings.count();
    for (const BgpSession& session : *table.bgp) {
      if (session.state.empty()) {
        findings.on(id, session.peer)
            .error({"the session is configured, but the switch reports no state for it",
                    "Check it with `show bgp vrf all summary`."});
      } else if (session.is_down()) {
        findings.on(id, session.peer).fail("Established", session.state);
      }
    }
    if (table.bgp->empty()) findings.on(id).skip("it runs no BGP");
    if (findings.count() == before) findings.on(id).pass(counted(table.bgp->size(), "session") + " established");
  };
  if (const PortTable* pasted = pasted_ports(cluster)) judge(cluster.hosts.front(), *pasted);
  for_each_switch(cluster, findings, judge);
}

}  // namespace

Check bgp_sessions() {
  return {{.id = "bgp.sessions",
           .summary = "every configured BGP session is established",
           .reads = "The BGP session states from the switch's driver, or from FRR's `show bgp summary`.",
           .why = "A link whose BGP session is down still shows as up, but it carries no traffic.",
           .remedy = "Check the addresses and AS numbers at both ends, and check the cabling.",
           .fails_on_down_link = true},
          judge_bgp_sessions};
}

}  // namespace starctl::checks
