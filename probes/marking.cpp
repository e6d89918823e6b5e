#include "probes/marking.h"

#include <bit>
#include <set>

namespace starctl {
namespace {

enum class Presence : std::uint8_t { absent, present, unknown };

// Searches all subsets of the bursts that add up to a port's count. Each bit of a mask stands for one burst.
struct Sums {
  std::span<const Prober::Mark> bursts;
  std::uint64_t noise = 0;  // this many packets may be other traffic
  unsigned in_some = 0;     // the bursts that are in at least one matching subset
  unsigned in_all = ~0U;    // the bursts that are in every matching subset
  bool has_any = false;

  void search(std::size_t next, std::uint64_t left, unsigned taken) {
    if (next == bursts.size()) {
      if (left > noise) return;
      in_some |= taken;
      in_all &= taken;
      has_any = true;
      return;
    }
    search(next + 1, left, taken);
    const auto [sent, lost, copies] = bursts[next];
    if (sent <= left) search(next + 1, left - sent, taken | 1U << next);
    if (lost > 0 && lost < sent && sent - lost <= left) search(next + 1, left - (sent - lost), taken | 1U << next);
    const std::uint64_t with_copies = sent - lost + copies;
    if (copies > 0 && with_copies <= left) search(next + 1, left - with_copies, taken | 1U << next);
  }

  Presence of(std::size_t burst) const {
    if (!has_any || ((in_some ^ in_all) >> burst & 1U) != 0) return Presence::unknown;
    return (in_all >> burst & 1U) != 0 ? Presence::present : Presence::absent;
  }
};

struct Sightings {
  std::map<std::pair<FlowId, PortId>, Presence> presence;
  std::size_t ports_read = 0;
  std::size_t ports_with_other_traffic = 0;
};

Sightings sight_flows(const std::vector<const MarkedFlow*>& flows, const std::map<FlowId, Prober::Mark>& marks,
                      const std::map<PortId, std::uint64_t>& counted, MarkSizes sizes) {
  std::map<PortId, std::vector<FlowId>> at_port;
  for (const MarkedFlow* flow : flows) {
    for (const auto& step : flow->choices) {
      for (const PortId port : step) at_port[port].push_back(flow->id);
    }
  }
  Sightings sightings;
  for (const auto& [port, ids] : at_port) {
    std::vector<Prober::Mark> bursts;
    bursts.reserve(ids.size());
    for (const FlowId id : ids) bursts.push_back(marks.at(id));
    Sums sums{bursts, sizes.smallest / 2};
    if (counted.contains(port)) sums.search(0, counted.at(port), 0);
    for (std::size_t i = 0; i < ids.size(); ++i) sightings.presence[{ids[i], port}] = sums.of(i);
    sightings.ports_read += counted.count(port);
    sightings.ports_with_other_traffic += counted.contains(port) && !sums.has_any ? 1 : 0;
  }
  return sightings;
}

// The candidate ports of one hop, grouped by whether they carried one flow.
struct StepSighting {
  std::vector<PortId> present;
  std::vector<PortId> unknown;
};

StepSighting sight_step(FlowId flow, const std::vector<PortId>& step, const Sightings& sightings,
                        const std::set<PortId>& doubted) {
  StepSighting seen;
  for (const PortId port : step) {
    const Presence presence = doubted.contains(port) ? Presence::unknown : sightings.presence.at({flow, port});
    if (presence == Presence::present) seen.present.push_back(port);
    if (presence == Presence::unknown) seen.unknown.push_back(port);
  }
  return seen;
}

}  // namespace

std::map<FlowId, PacketCount> plan_marks(const std::vector<MarkedFlow>& flows, MarkSizes sizes) {
  std::map<PortId, unsigned> taken;
  std::map<FlowId, PacketCount> marks;
  for (const MarkedFlow& flow : flows) {
    unsigned in_use = 0;
    for (const auto& step : flow.choices) {
      for (const PortId port : step) in_use |= taken[port];
    }
    const auto size = static_cast<unsigned>(std::countr_one(in_use));
    if (size >= sizes.count) continue;
    for (const auto& step : flow.choices) {
      for (const PortId port : step) taken[port] |= (sizes.leaves_room_for_copies ? 3U : 1U) << size;
    }
    marks[flow.id] = sizes.smallest << size;
  }
  return marks;
}

std::map<FlowId, std::vector<std::optional<PortId>>> read_marks(const std::vector<MarkedFlow>& flows,
                                                                const std::map<FlowId, Prober::Mark>& marks,
                                                                const std::map<PortId, std::uint64_t>& counted,
                                                                MarkSizes sizes) {
  std::vector<const MarkedFlow*> marked;
  for (const MarkedFlow& flow : flows) {
    if (marks.contains(flow.id) && marks.at(flow.id).sent > 0) marked.push_back(&flow);
  }
  const Sightings sightings = sight_flows(marked, marks, counted, sizes);
  const auto has_arrived = [&](FlowId id) { return marks.at(id).lost < marks.at(id).sent; };

  // Other traffic can look like a burst. A flow is then seen on two ports, or on none although it arrived.
  std::set<PortId> doubted;
  std::set<FlowId> contradicted;
  for (const MarkedFlow* flow : marked) {
    for (const auto& step : flow->choices) {
      const auto [present, unknown] = sight_step(flow->id, step, sightings, {});
      const bool is_nowhere = present.empty() && unknown.empty() && has_arrived(flow->id);
      if (present.size() < 2 && !is_nowhere) continue;
      contradicted.insert(flow->id);
      const std::vector<PortId>& ports = is_nowhere ? step : present;
      doubted.insert(ports.begin(), ports.end());
    }
  }
  std::map<FlowId, std::vector<std::optional<PortId>>> found;
  // If many counts are contradictory, the others may add up only by chance, so none is used.
  if (5 * contradicted.size() > marked.size() || 4 * sightings.ports_with_other_traffic > sightings.ports_read)
    return found;
  for (const MarkedFlow* flow : marked) {
    auto& ports = found[flow->id];
    for (const auto& step : flow->choices) {
      const auto [present, unknown] = sight_step(flow->id, step, sightings, doubted);
      std::optional<PortId>& port = ports.emplace_back();
      if (present.size() == 1) port = present.front();
      if (present.empty() && unknown.size() == 1 && has_arrived(flow->id)) port = unknown.front();
    }
  }
  return found;
}

}  // namespace starctl
