#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

std::string describe_queue(const Inventory& inventory, const Congestion& queue) {
  std::vector<std::string> signs = {fmt::format(
      "sent {}{}", to_string(queue.rate), queue.use ? fmt::format(" ({} of its speed)", to_string(*queue.use)) : "")};
  if (queue.drops > 0) signs.push_back("dropped " + counted(queue.drops, "packet"));
  if (queue.ecn_marks > 0) signs.push_back(fmt::format("marked {} with ECN", counted(queue.ecn_marks, "packet")));
  if (queue.pauses > 0) signs.push_back("was paused " + counted(queue.pauses, "time"));
  std::vector<std::string> senders;
  senders.reserve(queue.senders.size());
  for (const PortId port : queue.senders) senders.push_back(inventory.target_of(port));
  return fmt::format("its queue is congested: it {}{}{}", join(signs, ", "),
                     queue.probes.lost > 0 ? "; probes across it " + describe(queue.probes) : "",
                     senders.empty() ? "" : "; the main senders were " + join(senders, ", "));
}

void judge_fabric_congestion(const SweepView& cluster, Findings& findings) {
  std::set<DeviceId> congested;
  for (const Congestion& queue : cluster.fabric.congestion) {
    congested.insert(cluster.inventory.device_at(queue.port));
    findings.on(queue.port).warn("no congestion", describe_queue(cluster.inventory, queue));
  }
  for (const DeviceId device : cluster.switches) {
    const auto readings = cluster.facts.sweep.traffic.find(device);
    if (readings == cluster.facts.sweep.traffic.end() || readings->second.back().rounds_sent == 0) {
      findings.on(device).skip("its counters were not read around the probes");
    } else if (!congested.contains(device)) {
      findings.on(device).pass("no congested queue affected the probes");
    }
  }
}

}  // namespace

Check fabric_congestion() {
  return {{.id = "fabric.congestion",
           .weight = Weight::tuning,
           .summary = "no switch queue is congested while probes cross it",
           .reads = "Each switch port's queue drops, ECN marks, pauses and bytes, before and after each probe round.",
           .why = "A full queue drops packets like a bad cable, but shutting down its port only moves the congestion.",
           .remedy = "Spread the senders' flows or move their job, and check ECN and PFC. The cable is not at fault."},
          judge_fabric_congestion};
}

}  // namespace starctl::checks
