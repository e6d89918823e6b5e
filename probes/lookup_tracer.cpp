#include "probes/lookup_tracer.h"

#include <algorithm>
#include <cmath>

namespace starctl {

bool LookupTracer::is_trusted() const {
  // Being right among 2^n next hops earns n bits. Random answers would earn 12 bits only once in 4,096 sweeps.
  constexpr double kBitsThatEarnTrust = 12;
  return !is_useless_ && !all_.is_bad() && bits_predicted_ >= kBitsThatEarnTrust;
}

std::optional<std::map<FlowId, LookupTracer::Entries>> LookupTracer::follow(const std::vector<FlowId>& flows) {
  const Inventory& inventory = sweep_scope_.inventory();
  std::map<FlowId, Entries> paths;
  std::vector<Prober::Lookup> lookups;
  for (const FlowId id : flows) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    const int switches = sweep_scope_.topology_of(flow.from).switches_between(flow.from, flow.to).value_or(0);
    if (switches < 2) continue;
    paths[id] = Entries(switches);
    paths[id].front() = peer_of(flow.from);
    lookups.push_back({id, peer_of(flow.from)});
  }
  for (std::size_t step = 1; !lookups.empty(); ++step) {
    std::erase_if(lookups,
                  [&](const Prober::Lookup& each) { return scores_[inventory.device_at(each.ingress)].is_bad(); });
    const auto egresses = prober_.look_up(lookups);
    if (!egresses) return std::nullopt;
    std::vector<Prober::Lookup> next;
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      const FlowId id = lookups[i].flow;
      const PortId to = facts_.sweep.flows.at(id).to;
      const Topology& topology = sweep_scope_.topology_of(to);
      const auto egress = (*egresses)[i];
      const auto hops_left = static_cast<int>(paths[id].size() - 1 - step);
      // A flow that leaves the shortest paths is not followed further. Only its trace is used.
      if (!egress || !topology.has(cable_of(*egress)) ||
          topology.distance(topology.far_device(to), topology.far_device(*egress)) != hops_left)
        continue;
      paths[id][step] = peer_of(*egress);
      if (hops_left > 0) next.push_back({id, peer_of(*egress)});
    }
    lookups = std::move(next);
  }
  std::erase_if(paths, [](const auto& each) { return !each.second[1]; });
  if (paths.empty() && !flows.empty() && all_.compared == 0) is_useless_ = true;
  return paths;
}

std::size_t LookupTracer::choices_at(DeviceId device, const TracedFlow& flow, bool tells_ports) const {
  const Topology& topology = sweep_scope_.topology_of(flow.to);
  const auto next_hops = topology.next_hops_to(device, topology.far_device(flow.to));
  std::set<DeviceId> next;
  for (const PortId uplink : next_hops) next.insert(topology.far_device(uplink));
  return tells_ports ? next_hops.size() : next.size();
}

void LookupTracer::compare_with_traces(std::map<FlowId, Entries>& answers) {
  const Inventory& inventory = sweep_scope_.inventory();
  const AddressBook book(inventory, facts_);
  const auto is_contradicted = [&](FlowId id, const Entries& entries) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    const auto hops = book.traced_hops_of(flow);
    for (std::size_t step = 1; hops.size() == entries.size() && step < hops.size() && entries[step]; ++step) {
      const DeviceId chooser = inventory.device_at(*entries[step - 1]);
      const std::size_t choices = hops[step].device ? choices_at(chooser, flow, hops[step].ingress.has_value()) : 0;
      if (choices < 2) continue;
      const bool is_wrong = hops[step].device != inventory.device_at(*entries[step]) ||
                            hops[step].ingress.value_or(*entries[step]) != entries[step];
      for (Score* score : {&all_, &scores_[chooser]}) {
        ++score->compared;
        score->wrong += is_wrong ? 1 : 0;
      }
      if (is_wrong) return true;
      bits_predicted_ += std::log2(static_cast<double>(choices));
    }
    return false;
  };
  std::erase_if(answers, [&](const auto& each) { return is_contradicted(each.first, each.second); });
  std::erase_if(answers, [&](const auto& each) {
    return std::ranges::any_of(
        each.second, [&](const auto& entry) { return entry && scores_[inventory.device_at(*entry)].is_bad(); });
  });
  if (4 * all_.wrong > all_.compared && all_.is_bad()) is_useless_ = true;
}

}  // namespace starctl
