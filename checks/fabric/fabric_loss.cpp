#include <set>

#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

void judge_counted_uplink(const SweepView& cluster, CableId cable, Findings& findings) {
  const CableMeasurement& measured = cluster.fabric.cables[index_of(cable)];
  const auto& [to_a, to_b] = *measured.counted;
  if (measured.may_have_lost)
    return findings.on(cable).error(
        {"flows that may have crossed it lose packets, and its own counters do not explain that",
         "Repair the faulty parts, look for drops on the switches, and run again."});
  findings.on(cable).advise(to_a.errors + to_b.errors == 0, "no errors",
                            fmt::format("its ports counted {} in {}", counted(to_a.errors + to_b.errors, "error"),
                                        to_string(Bytes{to_a.bytes + to_b.bytes})));
}

void judge_fabric_loss(const SweepView& cluster, Findings& findings) {
  const FabricFacts& fabric = cluster.fabric;
  std::set<Part> faulty;
  for (const LocatedFault& fault : fabric.faults) {
    report_loss(cluster.inventory, fault, fabric.settings.max_loss, findings);
    faulty.insert(fault.suspect.part);
  }
  for (const CableId cable : swept_cables(cluster, findings)) {
    if (faulty.contains(cable)) continue;
    const auto [a, b] = ends_of(cable);
    const DirectionTally& to_a = fabric.clear_towards(a);
    const DirectionTally& to_b = fabric.clear_towards(b);
    if (!fabric.covered(cable)) {
      findings.on(cable).skip("not covered; see fabric.coverage");
    } else if (fabric.is_counted(cable) && !(fabric.enough(to_a) && fabric.enough(to_b))) {
      judge_counted_uplink(cluster, cable, findings);
    } else if (!fabric.enough(to_a) || !fabric.enough(to_b)) {
      findings.on(cable).error(
          {"too few of its probes avoid the faulty parts to judge it", "Run again after the repair."});
    } else if (fabric.too_lossy(to_a) || fabric.too_lossy(to_b)) {
      findings.on(cable).error({"flows across it lose packets, but no single cable or switch explains the loss",
                                "Look for congestion, and read the drop counters of the switches on the path."});
    } else {
      findings.on(cable).pass(describe(to_a.both() + to_b.both()));
    }
  }
}

}  // namespace

void report_loss(const Inventory& inventory, const LocatedFault& fault, Ratio max_loss, Findings& findings) {
  auto subject = std::visit([&](auto part) { return findings.on(part); }, fault.suspect.part);
  std::string observed = describe_loss(inventory, fault);
  if (fault.counted_errors > 0)
    observed = fmt::format("its port counted {}, and flows that may have crossed it {}",
                           counted(fault.counted_errors, "error"), observed);
  const auto* device = std::get_if<DeviceId>(&fault.suspect.part);
  const bool is_host = device != nullptr && inventory[*device].is_host();
  if (fault.is_queued)
    return std::move(subject).error(
        {observed + (is_host ? ", and answers late: it is too busy"
                             : ", and its queue drops or the same flows are late or marked: a congested queue or a "
                               "busy host, not a bad cable"),
         "Read its load, and its queue, ECN and discard counters; probe again when it is idle."});
  if (fault.uneven)
    return std::move(subject).error(
        {"some flows across it lose packets and others lose none, which suggests bursts of congestion",
         "Read its discard counters, look for a policer along those flows, and probe again."});
  if (fault.only_with)
    return std::move(subject).error(
        {fmt::format("{}, but only those that also cross the {}, so it is not the cause by itself", observed,
                     describe(inventory, *fault.only_with)),
         "Look for a route or a filter that affects only those flows."});
  if (!fault.confirmed)
    return std::move(subject).error(
        {observed + (fault.reprobed ? ", but probing again did not confirm it"
                                    : ", which is too little evidence to confirm a fault"),
         "The loss may come and go, or be congestion. Run `diagnose --time 1m`, and read the ports' error counters."});
  for (const Suspect& other : fault.alternatives) observed += "; or it is " + describe(inventory, other.part);
  const std::string_view device_remedy = is_host ? kLossyHostRemedy : kLossySwitchRemedy;
  std::move(subject)
      .among(describe_each(inventory, fault.suspect, fault.alternatives))
      .fail("loss of at most " + to_string(max_loss), observed, device != nullptr ? device_remedy : "");
}

Check fabric_loss() {
  return {{.id = "fabric.loss",
           .summary = "the cable delivers small and large packets in both directions, with loss within the limit",
           .reads = "The packets sent and received in each probe flow, and the flow's traced path.",
           .why = "RDMA resends everything after a lost packet, so a cable that drops 1% can stall a whole job.",
           .remedy = "Clean and reseat both ends. If the loss continues, replace the cable or its transceivers.",
           .is_essential = true,
           .depends_on_flows = true},
          judge_fabric_loss};
}

}  // namespace starctl::checks
