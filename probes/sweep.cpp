#include "probes/sweep.h"

#include <algorithm>

#include "evidence/device_facts.h"
#include "probes/flow_picker.h"
#include "probes/reach_survey.h"
#include "probes/round_plan.h"

namespace starctl {
namespace {

constexpr std::uint32_t kMaxRounds = 6;
constexpr std::uint32_t kMaxRepeatedRounds = 4;  // a round is repeated if its flows moved to other paths
constexpr PacketCount kPacketsOfAnEarlierFailure = 50;
constexpr std::size_t kMaxSurveys = 4;
constexpr std::uint32_t kPacketsOfAWatchRound = 400;  // each way, so that a round takes a fraction of a second
constexpr std::size_t kMaxTraceWaves = 10;
constexpr std::uint32_t kMaxCountedRounds = 4;  // extra rounds under adaptive routing
// Doubled each round. An uncongested switch may keep a flow on one uplink, so many flows are needed to reach them all.
constexpr int kFlowsForAnIdleUplink = 4;
// After this many times the expected number of tries, a cable that is in use is missed once in a million sweeps.
constexpr std::size_t kTriesFactor = 14;

class Sweep {
 public:
  Sweep(const SweepScope& sweep_scope, const ClusterFacts& facts, const SweepSettings& settings, Prober& prober,
        PathFinder& paths, std::uint32_t seed)
      : sweep_scope_(sweep_scope),
        inventory_(sweep_scope.inventory()),
        facts_(facts),
        settings_(settings),
        prober_(prober),
        paths_(paths),
        random_(seed),
        survey_(sweep_scope, facts, prober, random_),
        rate_(settings.packets_per_second) {}

  bool run() {
    if (!prober_.listen(sweep_scope_.host_ports())) return false;
    const auto ports = listening_ports(sweep_scope_, facts_);
    const bool counts =
        std::ranges::any_of(ports, [&](PortId port) { return inventory_.plane_of(port).is_adaptive(); });
    const auto started = Clock::now();
    if ((counts && !prober_.read_counters(ReadKind::sweep_start)) || !send_rounds()) return false;
    if (settings_.probe_for && !keep_probing(started + *settings_.probe_for)) return false;
    if (counts && !cover_by_counters()) return false;
    SweepSummary summary = survey_.summary(assess_fabric(sweep_scope_, facts_, settings_));
    summary.took = std::chrono::duration_cast<Millis>(Clock::now() - started);
    prober_.record(std::move(summary));
    return true;
  }

  bool trace_only(std::size_t flows) {
    if (!prober_.listen(sweep_scope_.host_ports())) return false;
    const FabricFacts fabric = assess_fabric(sweep_scope_, facts_, settings_);
    auto demands = demands_after(sweep_scope_, fabric);
    for (Demand& demand : demands) demand.flows = flows;
    return find_flows(demands, fabric);
  }

 private:
  bool send_rounds() {
    std::uint32_t rounds_left = kMaxRounds;
    std::uint32_t lost_to_moves = 0;
    while (rounds_left-- > 0) {
      const FabricFacts fabric = assess_fabric(sweep_scope_, facts_, settings_);
      const auto demands = demands_after(sweep_scope_, fabric);
      if (!find_flows(demands, fabric)) return false;
      const auto failures = failures_to_follow(fabric);
      if (!failures || !follow_failures(*failures) || (round_ == 0 && !trace_earlier_failures())) return false;
      const Routes routes = read_routes(sweep_scope_, facts_);
      auto packets = RoundPlan(inventory_, facts_, routes, fabric, used_).allot(demands);
      for (const FlowId id : std::exchange(to_probe_again_, {}))
        packets[id] = std::max(packets[id], kPacketsOfAnEarlierFailure);
      if (packets.empty() || (demands.empty() && failures->empty())) break;
      if ((round_ == 0 && !prober_.read_traffic(switches())) || !send(packets) || !review_round(routes)) return false;
      if (!paths_.did_last_check_find_moves() || lost_to_moves++ >= kMaxRepeatedRounds) continue;
      ++rounds_left;
      tries_.clear();
    }
    return true;
  }

  // A fault that affects few flows is tested on the survey's failed flows, because other flows would seldom hit it.
  std::optional<std::vector<Prober::Flow>> failures_to_follow(const FabricFacts& fabric) {
    auto failures = survey_.take_failures(fabric);
    const bool needs_more = std::ranges::any_of(fabric.faults, [](const LocatedFault& fault) {
      return (fault.is_selective || fault.only_to) && !fault.uneven &&
             (!fault.confirmed || fault.prediction != Prediction::held);
    });
    const bool has_unlocated_failures =
        followed_failures_ > 0 && fabric.faults.empty() && fabric.missing_routes.empty() && fabric.congestion.empty();
    if (survey_.times_run() == 0 ||
        (failures.size() < 4 && (needs_more || has_unlocated_failures) && survey_.times_run() < kMaxSurveys)) {
      if (!survey_.run(listening_ports(sweep_scope_, facts_), switches())) return std::nullopt;
      const auto more = survey_.take_failures(fabric);
      failures.insert(failures.end(), more.begin(), more.end());
    }
    followed_failures_ += failures.size();
    return failures;
  }

  bool trace_earlier_failures() {
    const auto ports = listening_ports(sweep_scope_, facts_);
    std::vector<Prober::Flow> flows;
    for (const FlowName& earlier : facts_.sweep.earlier_failures) {
      const auto from = find_named_port(inventory_, earlier.from);
      const auto to = find_named_port(inventory_, earlier.to);
      if (!from || !to || !std::ranges::binary_search(ports, *from) || !std::ranges::binary_search(ports, *to))
        continue;
      const auto hops = sweep_scope_.topology_of(*from).switches_between(*from, *to);
      if (!hops) continue;
      Prober::Flow& flow = flows.emplace_back(Prober::Flow{*from, *to, *hops});
      flow.source_port = earlier.source_port;
      flow.is_plain_udp = earlier.destination_port != kRocePort && earlier.destination_port != 0;
    }
    return follow(flows, [](const Traced& trace) { return trace.error.empty(); });
  }

  // If a failed flow's trace arrives, it fails only at full size, so probe it again. RoundPlan adds unanswered flows.
  bool follow_failures(const std::vector<Prober::Flow>& flows) {
    return follow(flows, [](const Traced& trace) { return trace.round_trip.has_value(); });
  }

  bool follow(const std::vector<Prober::Flow>& flows, bool (*must_be_probed)(const Traced&)) {
    const FlowId first = next_flow_id(facts_.sweep);
    if (!paths_.find(flows)) return false;
    for (const FlowId id : flows_traced_since(facts_.sweep, first)) {
      if (must_be_probed(facts_.sweep.flows.at(id).trace)) to_probe_again_.push_back(id);
    }
    return true;
  }

  bool send(const std::map<FlowId, PacketCount>& packets) {
    const auto counted_before = std::ssize(facts_.sweep.counts);
    if (!prober_.send(round_++, packets, rate_)) return false;
    for (const auto& [flow, count] : packets) used_.insert(flow);
    const auto counts = std::span(facts_.sweep.counts).subspan(counted_before);
    if (std::ranges::any_of(counts, [](const auto& count) { return count.receiver_drops > 0; }))
      rate_ = std::max(rate_ / 2, std::max(settings_.packets_per_second / 8, 1U));
    has_lost_ = std::ranges::any_of(counts, [](const auto& count) { return count.received < count.sent; });
    return true;
  }

  bool review_round(const Routes& routes) {
    return read_queues_after(round_ - 1, routes, inventory_, facts_, prober_) && paths_.check_paths(round_ - 1);
  }

  // Sends short rounds over every cable until a fault is confirmed or the time is up. Loss is followed up at once,
  // while its cause is still there.
  bool keep_probing(Clock::time_point until) {
    while (Clock::now() < until) {
      FabricFacts fabric = assess_fabric(sweep_scope_, facts_, settings_);
      if (std::ranges::any_of(fabric.faults, [](const LocatedFault& each) {
            return each.confirmed && each.prediction == Prediction::held;
          }))
        break;
      fabric = {{kPacketsOfAWatchRound}, std::vector<CableMeasurement>(inventory_.cables().size())};
      const auto demands = demands_after(sweep_scope_, fabric);
      if (!find_flows(demands, fabric)) return false;
      const Routes routes = read_routes(sweep_scope_, facts_);
      const auto packets = RoundPlan(inventory_, facts_, routes, fabric, used_).allot(demands);
      if (packets.empty()) break;
      do {
        if (!send(packets)) return false;
      } while (!has_lost_ && Clock::now() < until);
      if (!review_round(routes) || (has_lost_ && !send_rounds())) return false;
    }
    return true;
  }

  std::vector<DeviceId> switches() const {
    auto all = sweep_scope_.scope().switches();
    std::erase_if(all, [&](DeviceId id) {
      const auto ports = inventory_.ports_of(id);
      return std::ranges::none_of(ports, [&](PortId port) { return sweep_scope_.must_measure(cable_of(port)); });
    });
    return all;
  }

  // Under adaptive routing, sends more between the leaves on both sides of each link whose counters rose too little.
  bool cover_by_counters() {
    for (std::uint32_t turn = 0; prober_.read_counters(ReadKind::sweep_end); ++turn) {
      const auto flows = flows_for_idle_uplinks(kFlowsForAnIdleUplink << turn);
      if (flows.empty() || turn == kMaxCountedRounds) return true;
      const FlowId first = next_flow_id(facts_.sweep);
      if (!prober_.trace(flows)) return false;
      std::map<FlowId, PacketCount> packets;
      for (const FlowId id : flows_traced_since(facts_.sweep, first)) {
        if (facts_.sweep.flows.at(id).trace.round_trip) packets[id] = settings_.packets / 4;
      }
      if (!send(packets) ||
          !read_queues_after(round_ - 1, read_routes(sweep_scope_, facts_), inventory_, facts_, prober_))
        return false;
    }
    return false;
  }

  std::vector<Prober::Flow> flows_for_idle_uplinks(int each) {
    const FabricFacts fabric = assess_fabric(sweep_scope_, facts_, settings_);
    const Routes routes = read_routes(sweep_scope_, facts_);
    FlowPicker picker(sweep_scope_, listening_ports(sweep_scope_, facts_), routes.screening, random_);
    std::vector<Prober::Flow> flows;
    for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
      const auto arrival = id_at<PortId>(i);
      const CableId cable = cable_of(arrival);
      if (!fabric.cables[index_of(cable)].counted || fabric.covered(cable) || !sweep_scope_.must_measure(cable) ||
          !sweep_scope_.lies_between_hosts(cable))
        continue;
      for (int tried = 0; tried < each; ++tried) {
        if (const auto flow = picker.across(arrival)) flows.push_back(*flow);
      }
    }
    return flows;
  }

  // Tracing is cheap, so flows are tried in growing waves, and packets go only to those that turn out useful.
  bool find_flows(const std::vector<Demand>& demands, const FabricFacts& fabric) {
    for (const Demand& demand : demands) {
      if (demand.suspect) tries_.erase(demand.arrival);
    }
    for (std::size_t wave = 0; wave < kMaxTraceWaves; ++wave) {
      const Routes routes = read_routes(sweep_scope_, facts_);
      const RoundPlan plan(inventory_, facts_, routes, fabric, used_);
      FlowPicker picker(sweep_scope_, listening_ports(sweep_scope_, facts_), routes.screening, random_);
      std::vector<Prober::Flow> flows;
      // Choose flows for senders first, since those cover most receivers. Inter-switch links wait for the second wave.
      for (const bool senders : {true, false}) {
        for (const Demand& demand : demands) {
          if (inventory_.owner(peer_of(demand.arrival)).is_host() != senders ||
              (wave == 0 && inventory_.is_uplink(cable_of(demand.arrival))))
            continue;
          add_flows(demand, plan.healthy_flows_for(demand).size(), wave, picker, flows);
        }
      }
      if (flows.empty() && wave > 0) break;
      if (!paths_.find(std::move(flows))) return false;
    }
    return true;
  }

  void add_flows(const Demand& demand, std::size_t found, std::size_t wave, FlowPicker& picker,
                 std::vector<Prober::Flow>& flows) {
    const std::size_t have = found + picker.chosen_across(demand.arrival);
    // One flow is enough to cover a cable, so further flows are sought only in the first few waves.
    if (have >= demand.flows || (found > 0 && wave > 2)) return;
    if (inventory_.is_uplink(cable_of(demand.arrival)) && inventory_.plane_of(demand.arrival).is_adaptive()) return;
    Tries& tries = tries_[demand.arrival];
    const std::size_t wanted = (demand.flows - have) << (wave == 0 ? 0 : 2 * wave - 1);
    for (std::size_t i = 0; i < wanted && tries.made < kTriesFactor * tries.odds.value_or(1); ++i, ++tries.made) {
      const auto flow = picker.across(demand.arrival);
      if (!flow) return;
      // The odds are calculated only after kTriesFactor tries, because most cables have a flow by then.
      if (!tries.odds && tries.made + 1 == kTriesFactor) tries.odds = picker.odds_against(*flow, demand.arrival);
      flows.push_back(*flow);
    }
  }

  struct Tries {
    std::size_t made = 0;
    std::optional<std::size_t> odds;  // one in this many flows is expected to cross the cable
  };

  const SweepScope& sweep_scope_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  const SweepSettings& settings_;
  Prober& prober_;
  PathFinder& paths_;
  std::mt19937 random_;
  ReachSurvey survey_;
  std::uint32_t rate_;
  std::uint32_t round_ = 0;  // the number of the next round
  bool has_lost_ = false;    // whether the last round lost packets
  std::size_t followed_failures_ = 0;
  std::set<FlowId> used_;
  std::vector<FlowId> to_probe_again_;
  std::map<PortId, Tries> tries_;
};

}  // namespace

std::vector<PortId> listening_ports(const SweepScope& sweep_scope, const ClusterFacts& facts) {
  std::vector<PortId> ports;
  for (const auto& [port, error] : facts.sweep.ports) {
    if (error.empty() && sweep_scope.must_measure(cable_of(port)) &&
        !facts[sweep_scope.inventory().device_at(port)].lost)
      ports.push_back(port);
  }
  return ports;
}

bool sweep(const SweepScope& sweep_scope, const ClusterFacts& facts, const SweepSettings& settings, Prober& prober,
           std::uint32_t seed) {
  PathFinder paths(sweep_scope, facts, prober);
  return Sweep(sweep_scope, facts, settings, prober, paths, seed).run();
}

bool trace_cables(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, std::uint32_t seed,
                  std::size_t flows) {
  PathFinder paths(sweep_scope, facts, prober);
  return trace_cables(sweep_scope, facts, prober, paths, seed, flows);
}

bool trace_cables(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober, PathFinder& paths,
                  std::uint32_t seed, std::size_t flows) {
  const SweepSettings settings;
  return Sweep(sweep_scope, facts, settings, prober, paths, seed).trace_only(flows);
}

bool read_queues_after(std::uint32_t round, const Routes& routes, const Inventory& inventory, const ClusterFacts& facts,
                       Prober& prober) {
  std::set<DeviceId> crossed;
  std::set<DeviceId> with_loss;
  for (const CountRecord& count : counts_of_last_round(facts.sweep, round)) {
    if (!routes.paths.contains(count.flow)) continue;
    for (const Crossing& crossing : routes.paths.at(count.flow).crossings) {
      const DeviceId device = inventory.device_at(crossing.arrival);
      if (inventory[device].is_host()) continue;
      crossed.insert(device);
      if (count.received < count.sent) with_loss.insert(device);
    }
  }
  // Wait for the counters to catch up with the ASIC. Otherwise a queue's drop would be blamed on the cable.
  return prober.pause(counter_lag(facts.sweep, {with_loss.begin(), with_loss.end()})) &&
         prober.read_traffic({crossed.begin(), crossed.end()});
}

}  // namespace starctl
