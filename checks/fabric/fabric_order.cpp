#include "checks/fabric/swept_cables.h"

namespace starctl::checks {
namespace {

constexpr std::uint64_t kOneIn = 100;  // the tolerance is 1 packet in 100

struct Disorders {
  std::uint64_t arrived = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t reordered = 0;
  std::set<DeviceId> reordered_from;  // the senders of flows with more than 1% reordered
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

// A sender that moves between CPU cores briefly reorders its own packets, so reordering counts only if it affects
// several senders. A sender never duplicates packets.
void judge_unlocated_disorder(const SweepView& cluster, Findings& findings) {
  constexpr std::uint64_t kMinDuplicates = 10;
  auto by_receiver = disorders_by_receiver(cluster);
  for (const DeviceId host : cluster.hosts) {
    const Disorders& seen = by_receiver[host];
    const auto out_of_arrived = [&](std::uint64_t probes) {
      return fmt::format("{} of {}", with_separators(probes), counted(seen.arrived, "probe"));
    };
    if (seen.arrived == 0) {
      findings.on(host).skip("it received no probe");
    } else if (seen.duplicates >= kMinDuplicates) {
      findings.on(host).error(
          {out_of_arrived(seen.duplicates) + " arrived twice, and the part that duplicates them was not found",
           "Look for a mirror session or a bridging loop, and probe again."});
    } else if (seen.reordered * kOneIn > seen.arrived && seen.reordered_from.size() > 1) {
      findings.on(host).error(
          {out_of_arrived(seen.reordered) + " arrived out of order, and the part that reorders them was not found",
           "Look for switches that spread a flow over several links. If intended, give the plane `routing: "
           "adaptive`."});
    } else {
      const std::uint64_t affected = seen.duplicates + seen.reordered;
      findings.on(host).advise(affected * kOneIn <= seen.arrived, "each packet once, and in order",
                               out_of_arrived(affected) + " arrived twice or out of order");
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
      std::move(subject)
          .among(describe_each(cluster.inventory, disorder.suspect, disorder.alternatives))
          .fail("each packet once, and in order", observed);
    }
  }
  if (cluster.fabric.disorders.empty()) judge_unlocated_disorder(cluster, findings);
}

}  // namespace

std::string describe(const LocatedDisorder& disorder) {
  const std::string share = to_string(PacketTally{disorder.packets, disorder.affected}.loss());
  if (disorder.kind == Disorder::lateness) return fmt::format("delivers {} of packets over 40 ms late", share);
  return fmt::format("{} {} of packets", disorder.kind == Disorder::reordering ? "reorders" : "duplicates", share);
}

Check fabric_order() {
  return {{.id = "fabric.order",
           .summary = "no cable or switch reorders packets, duplicates them or delivers them very late",
           .reads = "The sequence numbers of the probes, in the order in which they arrived.",
           .why = "RoCE treats an out-of-order packet as a loss, and retransmits everything after it.",
           .remedy = "Look for a flow that is split across queues or links, a mirror session, or a bridging loop."},
          judge_fabric_order};
}

}  // namespace starctl::checks
