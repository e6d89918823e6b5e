#include "checks/fabric/swept_cables.h"
#include "evidence/device_facts.h"

namespace starctl::checks {
namespace {

void judge_flows(const PingView& cluster, PortId from, Findings& findings) {
  const SweepEvidence& sweep = cluster.facts.sweep;
  std::size_t flows = 0;
  std::size_t silent = 0;
  bool only_plain = false;
  const auto arrived = arrived_flows(sweep);
  for (const auto& [id, flow] : sweep.flows) {
    if (flow.from != from) continue;
    if (!flow.trace.error.empty())
      return findings.on(from).fail("probes can be sent", flow.trace.error, "Check the host's routes and firewall.");
    if (flow.carrier == ProbeTransport::udp && flows == 0 &&
        cluster.inventory.plane_of(from).transport != Transport::ethernet)
      findings.on(from).error({"one end cannot use verbs, so only ordinary UDP was sent", "See `starctl probe rdma`."});
    ++flows;
    const bool is_silent = !arrived.contains(id);
    silent += is_silent ? 1 : 0;
    only_plain = only_plain || (is_silent && flow.trace.plain_udp_passed);
  }
  PacketTally packets;
  for (const CountRecord& count : sweep.counts) {
    if (sweep.flows.at(count.flow).from != from) continue;
    if (count.receiver_drops > 0 || !count.send_error.empty())
      return findings.on(from).error(
          {count.send_error.empty() ? "the receiver was too busy to count all packets" : count.send_error,
           "Run again with a lower --rate."});
    packets += {count.sent, count.sent - count.received};
  }
  if (flows == 0) return;
  const std::string observed = fmt::format(
      "{} of {} answered{}{}", flows - silent, counted(flows, "flow"), packets.sent > 0 ? "; " + describe(packets) : "",
      only_plain && silent == flows ? "; ordinary UDP passes where RoCE does not" : "");
  findings.on(from).require(silent == 0 && packets.loss() <= cluster.max_loss,
                            "every flow answers, with loss of at most " + to_string(cluster.max_loss), observed);
}

void judge_ping_delivery(const PingView& cluster, Findings& findings) {
  const std::size_t before = findings.count();
  for (const auto& [port, error] : cluster.facts.sweep.ports) {
    const auto& lost = cluster.facts[cluster.inventory[port].device].lost;
    if (lost || !error.empty()) {
      findings.on(port).error(lost.value_or(Error{error}));
    } else {
      judge_flows(cluster, port, findings);
    }
  }
  if (findings.count() > before) return;
  for (const DeviceId host : cluster.scope.hosts()) findings.on(host).error({"no probe was sent"});
}

}  // namespace

Check ping_delivery() {
  return {{.id = "ping.delivery",
           .summary = "every probe flow between the two ports arrives, with loss within the limit",
           .reads = "The traced paths and packet counts of `probe ping` or `probe trace`.",
           .why = "This is the quickest way to see whether two ports reach each other, and through which switches.",
           .remedy = "Run `starctl probe ping` without naming ports, to locate the loss.",
           .is_essential = true},
          judge_ping_delivery};
}

}  // namespace starctl::checks
