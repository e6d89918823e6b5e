#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge_fabric_delay(const SweepView& cluster, Findings& findings) {
  for (const LocatedDelay& delay : cluster.fabric.delays) {
    if (delay.is_steady) report_delay(cluster.inventory, delay, findings);
  }
  std::map<DeviceId, std::size_t> timed;
  for (const auto& [id, flow] : cluster.facts.sweep.flows)
    timed[cluster.inventory.device_at(flow.from)] += flow.trace.round_trip ? 1 : 0;
  for (const DeviceId host : cluster.fabric.delays.empty() ? cluster.hosts : std::vector<DeviceId>()) {
    if (timed[host] == 0) findings.on(host).skip("none of its flows was answered");
    if (timed[host] > 0) findings.on(host).pass("no part adds 3 ms to its round trips");
  }
}

}  // namespace

void report_delay(const Inventory& inventory, const LocatedDelay& delay, Findings& findings) {
  auto subject = std::visit([&](auto part) { return findings.on(part); }, delay.suspect.part);
  const auto* device = std::get_if<DeviceId>(&delay.suspect.part);
  const std::string observed = describe_delay(delay);
  if (delay.confirmed) return std::move(subject).fail("the usual round trip", observed);
  if (device != nullptr && inventory[*device].is_host())
    return std::move(subject).warn("the usual round trip", observed + ", on every port: the host is busy",
                                   "Look at its load.");
  std::move(subject).warn("the usual round trip",
                          observed + (delay.is_steady ? ", and was not seen again" : ", as a congested queue does"),
                          "Read its queue and ECN counters.");
}

Check fabric_delay() {
  return {{.id = "fabric.delay",
           .summary = "no cable or switch adds a steady delay",
           .reads = "Each flow's round trip, beside those of flows as long.",
           .why = "Every step of a collective waits for its slowest path.",
           .remedy = "Check its speed and FEC at both ends, and that it forwards in hardware."},
          judge_fabric_delay};
}

}  // namespace starctl::checks
