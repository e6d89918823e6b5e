#include "probes/planning/traffic.h"

#include <cmath>
#include <numeric>
#include <random>
#include <span>

// ECMP hashes a job's few large flows onto uplinks at random, so some uplinks carry two flows while others are idle.
// Each flow here has several candidate routes, one for each UDP source port that was traced. `balance` picks one route
// for each flow by local search:
// 1. A link's load is the sum of its flows, as a share of its speed, plus any measured background traffic.
// 2. The cost is the sum of the squares of all loads, within each phase of the collective and averaged over the phases.
//    It is lowest when the load is even.
// 3. Each pass takes every flow off its route and puts it on its cheapest one. Ties are broken at random, which lets
//    two flows swap links. The search ends after 20 passes without a gain.
// 4. Flows from an earlier plan move last, and only for a real gain, so that a new plan changes few of them.

namespace starctl::planner {
namespace {

constexpr double kSameCost = 1e-9;
constexpr int kMaxPasses = 200;
constexpr int kPassesWithoutGain = 20;

// The load on each direction of each cable, as a share of its speed.
class Loads {
 public:
  Loads(const Inventory& inventory, const std::vector<Flow>& flows, const Background& background)
      : inventory_(inventory), background_(inventory.port_count()), total_(inventory.port_count()) {
    for (const Flow& flow : flows) phases_ = std::max(phases_, flow.phase + 1);
    for (const auto& [port, share] : background) background_[index_of(port)] = share;
  }

  void add(const Flow& flow, std::size_t route, double times) {
    for (const Passage& passage : flow.routes[route].passages) {
      const double more = times * demand(flow, passage);
      by_phase_[key(flow.phase, passage.arrival)] += more;
      total_[index_of(passage.arrival)] += more / phases_;
    }
  }

  // By how much the sum of the squares of all loads would rise.
  double cost(const Flow& flow, std::size_t route) const {
    double rise = 0;
    for (const Passage& passage : flow.routes[route].passages) {
      const double more = demand(flow, passage);
      const auto now = by_phase_.find(key(flow.phase, passage.arrival));
      const double in_phase = (now == by_phase_.end() ? 0 : now->second) + background_[index_of(passage.arrival)];
      rise += more * (2 * in_phase + more) + more * (2 * total_[index_of(passage.arrival)] + more / phases_);
    }
    return rise;
  }

  double mean_at(PortId arrival) const { return total_[index_of(arrival)] + background_[index_of(arrival)]; }

  double slowdown() const {
    std::vector<double> peaks(phases_, 1);
    for (const auto& [place, own] : by_phase_)
      peaks[place >> 32U] = std::max(peaks[place >> 32U], own + background_[static_cast<std::uint32_t>(place)]);
    return std::accumulate(peaks.begin(), peaks.end(), 0.0) / phases_;
  }

 private:
  static std::uint64_t key(std::uint32_t phase, PortId port) { return std::uint64_t{phase} << 32U | index_of(port); }

  double demand(const Flow& flow, const Passage& passage) const {
    return passage.share * speed_at(inventory_, flow.from) / speed_at(inventory_, passage.arrival);
  }

  const Inventory& inventory_;
  std::uint32_t phases_ = 1;
  std::vector<double> background_;
  std::vector<double> total_;
  std::unordered_map<std::uint64_t, double> by_phase_;
};

// Moves the flow to its cheapest route. Returns whether the cost fell.
bool move_to_best(Flow& flow, Loads& loads, std::mt19937& random) {
  loads.add(flow, flow.chosen, -1);
  const double before = loads.cost(flow, flow.chosen);
  double least = before;
  std::size_t best = flow.chosen;
  std::size_t equals = 1;
  for (std::size_t route = 0; route < flow.routes.size(); ++route) {
    const double cost = loads.cost(flow, route);
    const bool is_better = cost < least - kSameCost;
    if (is_better) equals = 1;
    if (is_better || (!flow.is_kept && cost < least + kSameCost && random() % ++equals == 0)) best = route;
    least = std::min(least, cost);
  }
  flow.chosen = best;
  loads.add(flow, best, 1);
  return least < before - kSameCost;
}

// Finds the other host's port on the same rail: by name, or else by its position among the ports.
std::optional<PortId> same_rail(const Inventory& inventory, const std::vector<PortId>& own, std::size_t place,
                                const std::vector<PortId>& others) {
  const auto named = [&](const std::vector<PortId>& ports, PortId like) {
    return std::ranges::find_if(ports, [&](PortId port) { return inventory[port].name == inventory[like].name; });
  };
  if (const auto found = named(others, own[place]); found != others.end()) return *found;
  return place < others.size() && named(own, others[place]) == own.end() ? std::optional(others[place]) : std::nullopt;
}

}  // namespace

double speed_at(const Inventory& inventory, PortId port) {
  return inventory.planned_speed(cable_of(port)).value_or(Speed{100'000}).bits_a_second();
}

std::vector<Flow> flows_of(const Inventory& inventory, const Job& job, const std::vector<DeviceId>& hosts,
                           Collective collective) {
  std::vector<std::vector<PortId>> ports;
  ports.reserve(hosts.size());
  for (const DeviceId host : hosts) ports.push_back(job.ports_of(inventory, host));
  std::vector<Flow> flows;
  const std::size_t farthest = std::min(collective == Collective::all_to_all ? hosts.size() : 1, hosts.size() - 1);
  for (std::uint32_t by = 1; by <= farthest; ++by) {
    for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
      for (std::size_t place = 0; place < ports[rank].size(); ++place) {
        if (const auto to = same_rail(inventory, ports[rank], place, ports[(rank + by) % hosts.size()]))
          flows.push_back({ports[rank][place], *to, by - 1});
      }
    }
  }
  return flows;
}

void balance(const Inventory& inventory, std::vector<Flow>& flows, const Background& background) {
  Loads loads(inventory, flows, background);
  std::vector<Flow*> movable;
  for (Flow& flow : flows) {
    if (!flow.routes.empty()) loads.add(flow, flow.chosen, 1);
    if (flow.routes.size() > 1) movable.push_back(&flow);
  }
  // Kept flows come last, so that the others have made room before they are asked to move.
  const auto kept =
      std::stable_partition(movable.begin(), movable.end(), [](const Flow* flow) { return !flow->is_kept; });
  std::mt19937 random(movable.size());
  for (const auto end : {kept, movable.end()}) {
    int last_gain = -1;
    for (int pass = 0; pass < kMaxPasses && pass - last_gain <= kPassesWithoutGain; ++pass) {
      for (Flow* flow : std::span(movable.begin(), end))
        last_gain = move_to_best(*flow, loads, random) ? pass : last_gain;
    }
    if (kept == movable.end()) break;
  }
}

LoadFigures load_of(const Inventory& inventory, const Job& job, const std::vector<Flow>& flows, Routes routes,
                    const Background& background) {
  Loads loads(inventory, flows, background);
  std::set<DeviceId> leaves;
  for (const Flow& flow : flows) {
    if (flow.routes.empty()) continue;
    loads.add(flow, routes == Routes::chosen ? flow.chosen : 0, 1);
    if (!flow.is_local(inventory)) leaves.insert(inventory.device_at(peer_of(flow.from)));
  }
  LoadFigures figures{.slowdown = loads.slowdown()};
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const DeviceId leaf : leaves) {
    for (const PortId port : inventory.ports_of(leaf)) {
      const bool is_uplink = inventory.owner(peer_of(port)).role > inventory.owner(port).role;
      if (!is_uplink || !job.can_use(inventory, cable_of(port))) continue;
      const double load = loads.mean_at(peer_of(port));
      count += 1;
      sum += load;
      squares += load * load;
    }
  }
  if (sum > 0) figures.uplink_stddev = std::sqrt(std::max(0.0, squares * count / (sum * sum) - 1));
  return figures;
}

}  // namespace starctl::planner
