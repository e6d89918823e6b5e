// Separates congestion from bad cables. Both drop probes, but a switch counts what its queues drop, and a bad cable
// shows as errors at the receiving port. The sweep reads the switches' counters before and after each round.
//
// Before faults are located, each egress queue is checked for each round. The queue explains the loss if it counted at
// least half as many drops as probes were lost. A busy port (80% of its speed, ECN marks or PFC pauses) also explains
// it if it has no drop counter, or if the switch counted enough discards on any port. Receive errors at the far end
// overrule both. All observations that crossed such a queue in that round are removed. A flow that lost all of its
// small packets is kept, because even a full queue lets some through.
//
// After faults are located, each is checked again. If its queue could not be read, the pattern of the loss decides: ECN
// marks and bursts point at congestion, and isolated random losses point at the cable.
#include <algorithm>
#include <cmath>

#include "diagnose/assessment_steps.h"
#include "diagnose/fault_evidence.h"
#include "evidence/device_facts.h"

namespace starctl {
namespace {

constexpr double kBusyUtilisation = 0.8;
constexpr double kMinShareOfSender = 0.15;  // of the port's traffic, for a host to be named as a sender
constexpr std::size_t kMostSenders = 5;
constexpr std::size_t kMostHarmlessQueues = 8;  // to report; a busy cluster has many
constexpr std::uint64_t kMinLossesForPattern = 20;

// One direction of a cable in one round. The port is the receiving end.
using LinkRound = std::pair<PortId, std::uint32_t>;

std::set<std::pair<FlowId, std::uint32_t>> dead_flows_in(const std::vector<Observation>& observations) {
  std::set<std::pair<FlowId, std::uint32_t>> dead;
  for (const Observation& seen : observations) {
    if (!seen.large && seen.lost_all()) dead.emplace(seen.flow, seen.round);
  }
  return dead;
}

class QueueCounters {
 public:
  QueueCounters(const Inventory& inventory, const ClusterFacts& facts, LinkRound link)
      : inventory_(inventory),
        facts_(facts),
        port_(peer_of(link.first)),
        round_(link.second),
        window_(traffic_around(facts.sweep, inventory.device_at(port_), round_)) {}

  std::optional<std::uint64_t> rise(LinkCounter which) const {
    return window_ ? window_->rise(port_, which) : std::nullopt;
  }

  Speed rate() const {
    const double seconds = window_ ? window_->seconds() : 0;
    const auto bytes = static_cast<double>(rise(LinkCounter::sent_bytes).value_or(0));
    return {seconds > 0 ? static_cast<std::uint64_t>(bytes * 8e-6 / seconds) : 0};
  }

  std::optional<Ratio> use() const {
    const Interface* interface = find_interface(inventory_, port_, facts_[inventory_.device_at(port_)]);
    const auto speed =
        interface != nullptr && interface->speed ? interface->speed : inventory_.planned_speed(cable_of(port_));
    if (!speed || !rise(LinkCounter::sent_bytes)) return std::nullopt;
    return Ratio{std::min(rate().bits_a_second() / speed->bits_a_second(), 1.0)};
  }

  bool is_loaded() const {
    return use() >= Ratio{kBusyUtilisation} || rise(LinkCounter::ecn_marks) > 0U || rise(LinkCounter::pauses) > 0U;
  }

  bool explains(std::uint64_t lost) const {
    const auto accounts_for = [&](std::optional<std::uint64_t> counted) {
      return counted > 0U && 2 * *counted >= lost;
    };
    if (lost == 0 || accounts_for(errors_at_far_end(facts_.sweep, inventory_, {peer_of(port_), round_}))) return false;
    const auto drops = rise(LinkCounter::queue_drops);
    // With a shared buffer, a switch may count the drop at the port where the packet came in.
    return accounts_for(drops) || (is_loaded() && (!drops || accounts_for(discards_of_switch())));
  }

  static std::optional<std::uint64_t> errors_at_far_end(const SweepEvidence& sweep, const Inventory& inventory,
                                                        LinkRound link) {
    const auto window = traffic_around(sweep, inventory.device_at(link.first), link.second);
    return window ? window->rise(link.first, LinkCounter::errors) : std::nullopt;
  }

 private:
  std::uint64_t discards_of_switch() const {
    std::uint64_t discards = 0;
    for (const PortId port : inventory_.ports_of(inventory_.device_at(port_))) {
      const std::uint64_t all = window_->rise(port, LinkCounter::discards).value_or(0);
      discards += all - std::min(all, window_->rise(port, LinkCounter::queue_drops).value_or(0));
    }
    return discards;
  }

  const Inventory& inventory_;
  const ClusterFacts& facts_;
  PortId port_;
  std::uint32_t round_;
  std::optional<TrafficWindow> window_;
};

// The hosts that are upstream of the port and sent a large part of its traffic, as their leaves counted it.
std::vector<PortId> senders_across(const SweepScope& sweep_scope, const ClusterFacts& facts, LinkRound link) {
  const Inventory& inventory = sweep_scope.inventory();
  const auto [arrival, round] = link;
  const Topology& topology = sweep_scope.topology_of(arrival);
  const double rate = QueueCounters(inventory, facts, link).rate().bits_a_second();
  std::multimap<double, PortId, std::greater<>> by_rate;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (!inventory.owner(port).is_host() || !topology.has(cable_of(port)) || port == arrival) continue;
    const DeviceId leaf = topology.far_device(port);
    if (topology.distance(leaf, topology.far_device(arrival)) >= topology.distance(leaf, inventory.device_at(arrival)))
      continue;
    const auto window = traffic_around(facts.sweep, leaf, round);
    const auto bytes =
        window && window->seconds() > 0 ? window->rise(peer_of(port), LinkCounter::received_bytes) : std::nullopt;
    if (bytes) by_rate.emplace(8 * static_cast<double>(*bytes) / window->seconds(), port);
  }
  std::vector<PortId> senders;
  for (const auto& [own_rate, port] : by_rate) {
    // The second test leaves out hosts that sent only probes.
    if (senders.size() < kMostSenders && own_rate >= kMinShareOfSender * rate && own_rate >= by_rate.begin()->first / 2)
      senders.push_back(port);
  }
  return senders;
}

// All packets of the flows that may have crossed a link in a round, and the expected number lost on that link.
struct LinkRoundTally {
  PacketTally packets;
  double likely_lost = 0;
};

std::map<LinkRound, LinkRoundTally> tally_link_rounds(const Inventory& inventory,
                                                      const std::vector<Observation>& observations) {
  const auto dead = dead_flows_in(observations);
  std::map<LinkRound, LinkRoundTally> links;
  for (const Observation& seen : observations) {
    if (dead.contains({seen.flow, seen.round})) continue;
    for (const Crossing& crossing : seen.path->crossings) {
      if (inventory.owner(peer_of(crossing.arrival)).is_host()) continue;
      LinkRoundTally& tally = links[{crossing.arrival, seen.round}];
      tally.packets += seen.packets;
      tally.likely_lost += crossing.share * static_cast<double>(seen.packets.lost);
    }
  }
  return links;
}

// What a fault's flows lost at the egress ports of switches, and the pattern of that loss.
struct LossAtFault {
  std::map<LinkRound, std::uint64_t> lost;
  PacketTally packets;
  std::uint64_t gaps = 0;
  std::uint64_t marked = 0;
};

LossAtFault loss_at(const Inventory& inventory, const std::vector<Observation>& observations,
                    const LocatedFault& fault) {
  const auto dead = dead_flows_in(observations);
  LossAtFault loss;
  for (const Observation& seen : observations) {
    if (seen.packets.lost == 0 || dead.contains({seen.flow, seen.round}) ||
        !std::ranges::binary_search(fault.failed_flows, seen.flow))
      continue;
    loss.packets += seen.packets;
    loss.gaps += seen.pattern->gaps;
    loss.marked += seen.pattern->ecn_marked;
    for (const Crossing& crossing : seen.path->crossings) {
      const DeviceId sender = inventory.device_at(peer_of(crossing.arrival));
      const bool is_its_own =
          fault.suspect.part == Part(cable_of(crossing.arrival)) || fault.suspect.part == Part(sender);
      if (is_its_own && !inventory[sender].is_host() &&
          inventory.plane_of(crossing.arrival).transport != Transport::infiniband)
        loss.lost[{crossing.arrival, seen.round}] += seen.packets.lost;
    }
  }
  return loss;
}

}  // namespace

void set_aside_congestion(const SweepScope& sweep_scope, const ClusterFacts& facts,
                          std::vector<Observation>& observations, FabricFacts& fabric) {
  const Inventory& inventory = sweep_scope.inventory();
  if (facts.sweep.traffic.empty()) return;
  std::map<PortId, Congestion> queues;
  std::map<PortId, std::uint32_t> last_rounds;
  std::set<LinkRound> explained;
  for (const auto& [link, tally] : tally_link_rounds(inventory, observations)) {
    const QueueCounters queue(inventory, facts, link);
    fabric.busiest_port = std::max(fabric.busiest_port, queue.use());
    if (queue.rise(LinkCounter::queue_drops).value_or(0) == 0 && !queue.is_loaded()) continue;
    Congestion& congestion = queues.try_emplace(link.first, Congestion{peer_of(link.first)}).first->second;
    congestion.drops += queue.rise(LinkCounter::queue_drops).value_or(0);
    congestion.ecn_marks += queue.rise(LinkCounter::ecn_marks).value_or(0);
    congestion.pauses += queue.rise(LinkCounter::pauses).value_or(0);
    congestion.rate = std::max(congestion.rate, queue.rate());
    congestion.use = std::max(congestion.use, queue.use());
    last_rounds[link.first] = link.second;
    if (!queue.explains(static_cast<std::uint64_t>(std::ceil(tally.likely_lost)))) continue;
    explained.insert(link);
    congestion.probes += tally.packets;
    ++congestion.lossy_rounds;
  }
  // The clean observations of such a round are removed too. Keeping only those would make the cable look too good.
  const auto dead = dead_flows_in(observations);
  std::erase_if(observations, [&](const Observation& seen) {
    return !dead.contains({seen.flow, seen.round}) &&
           std::ranges::any_of(seen.path->crossings, [&](const Crossing& each) {
             return explained.contains({each.arrival, seen.round});
           });
  });

  auto& found = fabric.congestion;
  for (const auto& [arrival, congestion] : queues) found.push_back(congestion);
  const auto severity = [](const Congestion& each) {
    return std::tuple(each.probes.lost, each.drops, each.use, each.ecn_marks);
  };
  std::ranges::stable_sort(found, std::greater(), severity);
  const auto lossy = std::ranges::count_if(found, [](const auto& each) { return each.probes.lost > 0; });
  found.resize(std::min(found.size(), lossy + kMostHarmlessQueues));
  for (Congestion& each : found)
    each.senders = senders_across(sweep_scope, facts, {peer_of(each.port), last_rounds.at(peer_of(each.port))});
}

void weigh_congestion(const Inventory& inventory, const SweepEvidence& sweep,
                      const std::vector<Observation>& observations, LocatedFault& fault) {
  const LossAtFault loss = loss_at(inventory, observations, fault);
  std::uint64_t dropped = 0;
  std::uint64_t unread = 0;
  for (const auto& [link, lost] : loss.lost) {
    if (2 * QueueCounters::errors_at_far_end(sweep, inventory, link).value_or(0) >= lost) continue;
    const auto window = traffic_around(sweep, inventory.device_at(peer_of(link.first)), link.second);
    const auto drops = window ? window->rise(peer_of(link.first), LinkCounter::queue_drops) : std::nullopt;
    dropped += std::min(drops.value_or(0), lost);
    unread += drops ? 0 : lost;
  }
  const std::uint64_t lost = loss.packets.lost;
  const bool is_unread = 2 * unread > lost;
  fault.is_queued = 2 * dropped > lost || (is_unread && loss.marked > 0);
  // Random losses are seldom consecutive, so few gaps mean bursts.
  const double gaps_if_random = static_cast<double>(lost) * (1 - loss.packets.loss().value);
  if (is_unread && lost >= kMinLossesForPattern && loss.gaps > 0 && static_cast<double>(loss.gaps) < gaps_if_random / 2)
    fault.uneven = true;
  fault.confirmed = fault.confirmed && !fault.is_queued && !fault.uneven;
  // A queue can only explain loss in one direction of one cable.
  fault.may_be_a_queue = is_unread && fault.only_towards;
  if (fault.may_be_a_queue) limit_confidence(kMostWhileUntested, fault);
}

}  // namespace starctl
