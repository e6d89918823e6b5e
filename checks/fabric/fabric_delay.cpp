#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge_fabric_delay(const SweepView& cluster, Findings& findings) {
  for (const LocatedDelay& delay : cluster.fabric.delays) {
    if (delay.is_steady) report_delay(cluster.inventory, delay, findings);
  }
  if (!cluster.fabric.delays.empty()) return;
  std::map<DeviceId, std::size_t> timed;
  for (const auto& [id, flow] : cluster.facts.sweep.flows)
    timed[cluster.inventory.device_at(flow.from)] += flow.trace.round_trip ? 1 : 0;
  for (const DeviceId host : cluster.hosts) {
    if (timed[host] == 0) findings.on(host).skip("none of its flows was answered");
    if (timed[host] > 0) findings.on(host).pass("no part adds 3 ms to its round trips");
  }
}

}  // namespace

void report_delay(const Inventory& inventory, const LocatedDelay& delay, Findings& findings) {
  auto subject = std::visit([&](auto part) { return findings.on(part); }, delay.suspect.part);
  const auto* device = std::get_if<DeviceId>(&delay.suspect.part);
  const std::string observed = describe_delay(delay);
  if (delay.confirmed)
    return std::move(subject)
        .among(describe_each(inventory, delay.suspect, delay.alternatives))
        .fail("a normal round-trip time", observed);
  if (device != nullptr && inventory[*device].is_host())
    return std::move(subject).warn("a normal round-trip time", observed + ", on every port: the host is busy",
                                   "Check the host's load.");
  std::move(subject).warn("a normal round-trip time",
                          observed + (delay.is_steady ? ", and was not seen again" : ", as a congested queue does"),
                          "Read its queue and ECN counters.");
}

Check fabric_delay() {
  return {{.id = "fabric.delay",
           .summary = "no cable or switch adds a constant delay to the probes that cross it",
           .reads = "The round-trip time of each probe flow, compared with flows of the same path length.",
           .why = "Every step of a collective waits for its slowest path.",
           .remedy = "Check the speed and FEC at both ends, and check that the switch forwards in hardware."},
          judge_fabric_delay};
}

}  // namespace starctl::checks
