#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

constexpr std::uint64_t kOneIn = 100;

struct Disorders {
  std::uint64_t arrived = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t reordered = 0;
  std::set<DeviceId> reordered_from;  // the senders of flows with more than a few
};

std::map<DeviceId, Disorders> disorders_by_receiver(const SweepView& cluster) {
  std::map<DeviceId, Disorders> all;
  for (const CountRecord& count : cluster.facts.sweep.counts) {
    const TracedFlow& flow = cluster.facts.sweep.flows.at(count.flow);
    Disorders& own = all[cluster.inventory.device_at(flow.to)];
    own.arrived += count.received;
    own.duplicates += count.pattern.duplicates;
    if (cluster.inventory.plane_of(flow.to).is_adaptive() || flow.moved_in) continue;
    own.reordered += count.pattern.reordered;
    if (count.pattern.reordered * kOneIn > count.received)
      own.reordered_from.insert(cluster.inventory.device_at(flow.from));
  }
  return all;
}

// A sender that moves between cores reorders its own packets for a moment, but two at once seldom do, and none copies.
void judge_unlocated_disorder(const SweepView& cluster, Findings& findings) {
  constexpr std::uint64_t kFewestDuplicates = 10;
  auto by_receiver = disorders_by_receiver(cluster);
  for (const DeviceId host : cluster.hosts) {
    const Disorders& seen = by_receiver[host];
    const auto so_many = [&](std::uint64_t probes) {
      return fmt::format("{} of {}", with_separators(probes), counted(seen.arrived, "probe"));
    };
    if (seen.arrived == 0) {
      findings.on(host).skip("it received no probe");
    } else if (seen.duplicates >= kFewestDuplicates) {
      findings.on(host).error({so_many(seen.duplicates) + " came twice, and the part that copies them was not found",
                               "Look for a mirror session or a bridging loop, and probe again."});
    } else if (seen.reordered * kOneIn > seen.arrived && seen.reordered_from.size() > 1) {
      findings.on(host).error(
          {so_many(seen.reordered) + " came out of order, and the part that reorders them was not found",
           "Look for switches that spread one flow over several links. If that is meant, give the plane `routing: "
           "adaptive`."});
    } else {
      const std::uint64_t affected = seen.duplicates + seen.reordered;
      findings.on(host).advise(affected * kOneIn <= seen.arrived, "each packet once, and in order",
                               so_many(affected) + " came twice or out of order");
    }
  }
}

void judge_fabric_order(const SweepView& cluster, Findings& findings) {
  for (const LocatedDisorder& disorder : cluster.fabric.disorders) {
    std::string observed = "it " + describe(disorder);
    for (const Suspect& other : disorder.alternatives)
      observed += "; or it is " + describe(cluster.inventory, other.part);
    auto subject = std::visit([&](auto part) { return findings.on(part); }, disorder.suspect.part);
    if (disorder.kind == Disorder::lateness) {
      std::move(subject).error({observed + ", as a slow link or a deep and busy queue does",
                                "Run `starctl diagnose --slow`, which measures its speed."});
    } else {
      std::move(subject).fail("each packet once, and in order", observed);
    }
  }
  if (cluster.fabric.disorders.empty()) judge_unlocated_disorder(cluster, findings);
}

}  // namespace

std::string describe(const LocatedDisorder& disorder) {
  if (disorder.kind == Disorder::lateness)
    return fmt::format("delivers {} of packets over 40 ms late",
                       to_string(PacketTally{disorder.packets, disorder.affected}.loss()));
  return fmt::format("{}{} of packets", disorder.kind == Disorder::reordering ? "reorders " : "duplicates ",
                     to_string(PacketTally{disorder.packets, disorder.affected}.loss()));
}

Check fabric_order() {
  return {{.id = "fabric.order",
           .summary = "no cable or switch reorders, duplicates or holds back packets",
           .reads = "The sequence numbers of the sweep's probes, in the order of their arrival.",
           .why = "RoCE takes a packet out of order for a loss, and sends everything after it again.",
           .remedy = "Look there for a flow that is split over queues or links, a mirror session, or a bridging loop."},
          judge_fabric_order};
}

}  // namespace starctl::checks
