#include "probes/planning/hashing.h"

#include <cmath>

namespace starctl::planner {
namespace {

constexpr double kLeastChance = 1e-7;

struct Choices {
  std::set<PortId> used;
  std::size_t traces = 0;

  void add(PortId port) {
    used.insert(port);
    ++traces;
  }

  // Uses an upper bound on the probability that a fair hash would choose so few of the cables.
  bool is_too_narrow(std::size_t cables) const {
    double logarithm =
        static_cast<double>(traces) * std::log(static_cast<double>(used.size()) / static_cast<double>(cables));
    for (std::size_t i = 0; i < used.size(); ++i)
      logarithm += std::log(static_cast<double>(cables - i) / static_cast<double>(i + 1));
    return logarithm < std::log(kLeastChance);
  }
};

// One switch's choice among one set of cables.
struct Fork {
  Choices all;
  std::map<DeviceId, Choices> by_previous;
};

void add_choices(const Topology& topology, const Flow& flow, const Route& route,
                 std::map<std::vector<PortId>, Fork>& forks) {
  const Inventory& inventory = topology.inventory();
  const auto& passages = route.passages;
  if (std::ranges::any_of(passages, [](const Passage& each) { return each.share < 1; })) return;
  for (std::size_t i = 1; i < passages.size(); ++i) {
    const PortId leaving = peer_of(passages[i].arrival);
    const auto next_hops = topology.next_hops_to(inventory.device_at(leaving), topology.far_device(flow.to));
    if (next_hops.size() < 2 || std::ranges::count(next_hops, leaving) == 0) continue;
    Fork& fork = forks[next_hops];
    fork.all.add(leaving);
    if (i > 1) fork.by_previous[topology.far_device(passages[i - 1].arrival)].add(leaving);
  }
}

}  // namespace

std::vector<Polarisation> find_polarisation(const Topology& topology, const std::vector<Flow>& flows) {
  std::map<std::vector<PortId>, Fork> forks;
  for (const Flow& flow : flows) {
    for (const Route& route : flow.routes) add_choices(topology, flow, route, forks);
  }
  std::vector<Polarisation> found;
  for (const auto& [next_hops, fork] : forks) {
    const DeviceId at = topology.inventory().device_at(next_hops.front());
    // If all traffic comes from one switch, polarisation with that switch may also explain the unused cables.
    const auto only = fork.by_previous.size() == 1 ? std::optional(fork.by_previous.begin()->first) : std::nullopt;
    if (fork.all.is_too_narrow(next_hops.size()))
      found.push_back({at, only, fork.all.used.size(), next_hops.size(), fork.all.traces});
    for (const auto& [previous, choices] : fork.by_previous) {
      if (choices.is_too_narrow(fork.all.used.size()))
        found.push_back({at, previous, choices.used.size(), next_hops.size(), choices.traces});
    }
  }
  return found;
}

}  // namespace starctl::planner
