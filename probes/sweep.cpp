#include "probes/sweep.h"

#include <algorithm>

#include "probes/flow_picker.h"
#include "probes/round_plan.h"

namespace starctl {
namespace {

constexpr std::uint32_t kMostRounds = 6;
constexpr std::size_t kMostWaves = 10;
constexpr std::uint32_t kMostCountedRounds = 4;
// Doubled each round: a switch that is not congested may keep a flow on one uplink, so only many flows reach them all.
constexpr int kFlowsForAnIdleTrunk = 4;
// After this many times the expected number of tries, a cable that is in use is missed once in a million sweeps.
constexpr std::size_t kPatience = 14;

class Sweep {
 public:
  Sweep(const SweepGround& ground, const ClusterFacts& facts, const SweepSettings& settings, Prober& prober,
        std::uint32_t seed)
      : ground_(ground),
        inventory_(ground.inventory()),
        facts_(facts),
        settings_(settings),
        prober_(prober),
        random_(seed) {}

  bool run() {
    if (!prober_.listen(ground_.host_ports())) return false;
    const auto ports = working_ports();
    const bool counts =
        std::any_of(ports.begin(), ports.end(), [&](PortId port) { return inventory_.plane_of(port).is_adaptive(); });
    return (!counts || prober_.read_counters(Look::sweep_start)) && send_rounds() && (!counts || cover_by_counters());
  }

  bool trace_only(std::size_t flows) {
    if (!prober_.listen(ground_.host_ports())) return false;
    auto demands = demands_after(ground_, assess_fabric(ground_, facts_, settings_));
    for (Demand& demand : demands) demand.flows = flows;
    return find_flows(demands, {});
  }

 private:
  bool send_rounds() {
    std::uint32_t rate = settings_.packets_per_second;
    for (std::uint32_t round = 0; round < kMostRounds; ++round) {
      const FabricFacts fabric = assess_fabric(ground_, facts_, settings_);
      const auto demands = demands_after(ground_, fabric);
      if (!find_flows(demands, fabric.faults)) return false;
      const Routes routes = read_routes(ground_, facts_);
      const auto packets = RoundPlan(inventory_, facts_, routes, fabric.faults, used_).allot(demands);
      if (packets.empty() || demands.empty()) break;

      const auto counted_before = std::ssize(facts_.sweep.counts);
      if (!prober_.send(round, packets, rate)) return false;
      for (const auto& [flow, count] : packets) used_.insert(flow);
      const auto& counts = facts_.sweep.counts;
      if (std::any_of(counts.begin() + counted_before, counts.end(),
                      [](const auto& count) { return count.receiver_drops > 0; })) {
        rate = std::max(rate / 2, std::max(settings_.packets_per_second / 4, 1U));
      }
    }
    return true;
  }

  // Under adaptive routing, more is sent between the leaves on either side of each trunk that has counted too little.
  bool cover_by_counters() {
    for (std::uint32_t round = kMostRounds; prober_.read_counters(Look::sweep_end); ++round) {
      const auto flows = flows_for_idle_trunks(kFlowsForAnIdleTrunk << (round - kMostRounds));
      if (flows.empty() || round == kMostRounds + kMostCountedRounds) return true;
      const std::size_t first = facts_.sweep.flows.empty() ? 0 : index_of(facts_.sweep.flows.rbegin()->first) + 1;
      if (!prober_.trace(flows)) return false;
      std::map<FlowId, PacketCount> packets;
      for (auto each = facts_.sweep.flows.lower_bound(id_at<FlowId>(first)); each != facts_.sweep.flows.end(); ++each) {
        if (each->second.trace.round_trip) packets[each->first] = settings_.packets / 4;
      }
      if (!prober_.send(round, packets, settings_.packets_per_second)) return false;
    }
    return false;
  }

  std::vector<Prober::Flow> flows_for_idle_trunks(int each) {
    const FabricFacts fabric = assess_fabric(ground_, facts_, settings_);
    const Routes routes = read_routes(ground_, facts_);
    FlowPicker picker(ground_, working_ports(), routes.screening, random_);
    std::vector<Prober::Flow> flows;
    for (std::size_t i = 0; i < inventory_.port_count(); ++i) {
      const auto arrival = id_at<PortId>(i);
      const CableId cable = cable_of(arrival);
      if (!fabric.cables[index_of(cable)].counted || fabric.covered(cable) || !ground_.must_measure(cable) ||
          !ground_.lies_between_hosts(cable))
        continue;
      for (int tried = 0; tried < each; ++tried) {
        if (const auto pair = picker.across(arrival)) flows.push_back(flow_between(*pair));
      }
    }
    return flows;
  }

  Prober::Flow flow_between(const PortPair& pair) const {
    return {pair.from, pair.to, ground_.topology_of(pair.from).switches_between(pair.from, pair.to).value_or(0)};
  }

  std::vector<PortId> working_ports() const {
    std::vector<PortId> ports;
    for (const auto& [port, error] : facts_.sweep.ports) {
      if (error.empty() && !facts_[inventory_[port].device].lost) ports.push_back(port);
    }
    return ports;
  }

  bool is_trunk(PortId port) const { return inventory_.is_trunk(cable_of(port)); }

  // Tracing is cheap, so flows are tried in growing waves, and packets go only to those that turn out useful.
  bool find_flows(const std::vector<Demand>& demands, const std::vector<LocatedFault>& faults) {
    for (const Demand& demand : demands) {
      if (demand.suspect) tries_.erase(demand.arrival);
    }
    for (std::size_t wave = 0; wave < kMostWaves; ++wave) {
      const Routes routes = read_routes(ground_, facts_);
      const RoundPlan plan(inventory_, facts_, routes, faults, used_);
      FlowPicker picker(ground_, working_ports(), routes.screening, random_);
      std::vector<Prober::Flow> flows;
      // Senders first, whose choices serve most receivers; and trunks only once those flows' paths are known.
      for (const bool senders : {true, false}) {
        for (const Demand& demand : demands) {
          if (inventory_.owner(peer_of(demand.arrival)).is_host() != senders || (wave == 0 && is_trunk(demand.arrival)))
            continue;
          add_flows(demand, plan.sound_flows_for(demand).size(), wave, picker, flows);
        }
      }
      if (flows.empty() && wave > 0) break;
      if (!flows.empty() && !prober_.trace(flows)) return false;
    }
    return true;
  }

  void add_flows(const Demand& demand, std::size_t found, std::size_t wave, FlowPicker& picker,
                 std::vector<Prober::Flow>& flows) {
    const std::size_t have = found + picker.chosen_across(demand.arrival);
    // One flow covers a cable; the others are worth only a few waves.
    if (have >= demand.flows || (found > 0 && wave > 2)) return;
    if (is_trunk(demand.arrival) && inventory_.plane_of(demand.arrival).is_adaptive()) return;
    Tries& tries = tries_[demand.arrival];
    const std::size_t wanted = (demand.flows - have) << (wave == 0 ? 0 : 2 * wave - 1);
    for (std::size_t i = 0; i < wanted && tries.made < kPatience * tries.odds.value_or(1); ++i, ++tries.made) {
      const auto pair = picker.across(demand.arrival);
      if (!pair) return;
      // Worked out late, because most cables are found before it matters.
      if (!tries.odds && tries.made + 1 == kPatience) tries.odds = picker.odds_against(*pair, demand.arrival);
      flows.push_back(flow_between(*pair));
    }
  }

  struct Tries {
    std::size_t made = 0;
    std::optional<std::size_t> odds;
  };

  const SweepGround& ground_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  const SweepSettings& settings_;
  Prober& prober_;
  std::mt19937 random_;
  std::set<FlowId> used_;
  std::map<PortId, Tries> tries_;
};

}  // namespace

bool sweep(const SweepGround& ground, const ClusterFacts& facts, const SweepSettings& settings, Prober& prober,
           std::uint32_t seed) {
  return Sweep(ground, facts, settings, prober, seed).run();
}

bool trace_cables(const SweepGround& ground, const ClusterFacts& facts, Prober& prober, std::uint32_t seed,
                  std::size_t flows) {
  const SweepSettings settings;
  return Sweep(ground, facts, settings, prober, seed).trace_only(flows);
}

}  // namespace starctl
