#include <algorithm>
#include <map>

#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

struct TransportTally {
  ProbeTransport best = ProbeTransport::udp;
  std::size_t arrived = 0;     // RoCE flows that arrived
  std::size_t only_plain = 0;  // RoCE flows that were lost where ordinary UDP passed
};

std::map<PortId, TransportTally> tally_transports(const SweepEvidence& sweep) {
  const auto arrived = arrived_flows(sweep);
  std::map<PortId, TransportTally> ports;
  for (const auto& [id, flow] : sweep.flows) {
    for (const PortId port : {flow.from, flow.to}) {
      TransportTally& tally = ports[port];
      tally.best = std::min(tally.best, flow.carrier);
      if (flow.carrier == ProbeTransport::udp) continue;
      const bool did_arrive = arrived.contains(id);
      tally.arrived += did_arrive ? 1 : 0;
      tally.only_plain += !did_arrive && flow.trace.plain_udp_passed ? 1 : 0;
    }
  }
  return ports;
}

void judge_fabric_transport(const SweepView& cluster, Findings& findings) {
  constexpr std::size_t kFewestFlows = 3;
  const SweepEvidence& sweep = cluster.facts.sweep;
  for (const auto& [port, tally] : tally_transports(sweep)) {
    if (cluster.inventory.plane_of(port).transport == Transport::ethernet) continue;
    const AgentError why = sweep.without_verbs.contains(port)
                               ? sweep.without_verbs.at(port)
                               : AgentError{AgentErrorKind::unavailable, "no partner has verbs"};
    if (tally.arrived == 0 && tally.only_plain >= kFewestFlows) {
      findings.on(port).fail("RoCE passes wherever UDP passes", "ordinary UDP passes, and port 4791 never does");
    } else if (tally.best == ProbeTransport::udp) {
      findings.on(port).error({"it was probed with ordinary UDP only: " + why.message, why.remedy});
    } else if (tally.arrived == 0) {
      findings.on(port).skip("no probe arrived; see fabric.coverage");
    } else if (tally.best == ProbeTransport::roce_port) {
      findings.on(port).warn("RDMA datagrams", "it was probed with UDP to RoCE's port: " + why.message, why.remedy);
    } else {
      findings.on(port).pass("probed with RDMA datagrams");
    }
  }
}

}  // namespace

Check fabric_transport() {
  return {{.id = "fabric.transport",
           .summary = "the port was probed with RDMA packets, and they arrived",
           .reads = "The transport of each probe flow, and whether ordinary UDP passed on the same path.",
           .why = "An ACL or a misconfigured queue can block RoCE (UDP port 4791) while ordinary probes still pass.",
           .remedy = "Look for an ACL or QoS policy on UDP port 4791, on the host and the switches in fabric.loss.",
           .blames = Blames::nothing},
          judge_fabric_transport};
}

}  // namespace starctl::checks
