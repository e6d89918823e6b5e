#include "probes/sweep.h"

#include <algorithm>

#include "probes/flow_picker.h"
#include "probes/round_plan.h"

namespace starctl {
namespace {

constexpr std::uint32_t kMostRounds = 6;
constexpr std::size_t kMostWaves = 10;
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
    auto ports = ground_.host_ports();
    std::erase_if(ports, [&](PortId port) { return inventory_.plane_of(port).transport == Transport::infiniband; });
    if (!prober_.listen(ports)) return false;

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

 private:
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
    if (is_trunk(demand.arrival) && inventory_.plane_of(demand.arrival).routing == Routing::adaptive) return;
    Tries& tries = tries_[demand.arrival];
    const std::size_t wanted = (demand.flows - have) << (wave == 0 ? 0 : 2 * wave - 1);
    for (std::size_t i = 0; i < wanted && tries.made < kPatience * tries.odds.value_or(1); ++i, ++tries.made) {
      const auto pair = picker.across(demand.arrival);
      if (!pair) return;
      // Worked out late, because most cables are found before it matters.
      if (!tries.odds && tries.made + 1 == kPatience) tries.odds = picker.odds_against(*pair, demand.arrival);
      flows.push_back(
          {pair->from, pair->to, ground_.topology_of(pair->from).switches_between(pair->from, pair->to).value_or(0)});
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

}  // namespace starctl
