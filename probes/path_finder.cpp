#include "probes/path_finder.h"

#include <algorithm>

#include "evidence/device_facts.h"

// Loss can be blamed on a cable only if each flow's exact path is known, and ECMP hides that. The path finder tries
// three methods, cheapest first, and each one only for the hops that are still unknown:
// 1. Traceroute with the flow's own five-tuple. It names the switches if they answer, but often not the member of a set
//    of parallel links or of a bond, and it sees nothing inside a tunnel.
// 2. Asking each switch which next hop its hash chooses (lookup_tracer.h). The answers are used only after they have
//    predicted enough traces. From then on, traces query fewer hops.
// 3. Sending bursts of distinct sizes and finding them in the port counters (marking.h). This needs a quiet fabric.
// Routes can change during a sweep. So after each round, `check_paths` follows some flows again, lossy ones first, and
// compares the port counters with what the paths predict. It records which flows moved, so that their loss is not
// blamed on their old cables.

namespace starctl {
namespace {

constexpr std::size_t kMaxFlowsFollowedAgain = 8;
constexpr std::uint64_t kPacketsInFlight = 2;

bool differ(const LookupTracer::Entries& a, const LookupTracer::Entries& b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i] && b[i] && a[i] != b[i]) return true;
  }
  return false;
}

// Ports are compared only between traces of the same length.
bool traces_differ(const std::vector<Hop>& a, const std::vector<Hop>& b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (a[i].device && b[i].device && a[i].device != b[i].device) return true;
    if (a.size() == b.size() && a[i].ingress && b[i].ingress && a[i].ingress != b[i].ingress) return true;
  }
  return false;
}

}  // namespace

FlowId next_flow_id(const SweepEvidence& sweep) {
  return id_at<FlowId>(sweep.flows.empty() ? 0 : index_of(sweep.flows.rbegin()->first) + 1);
}

std::vector<FlowId> flows_traced_since(const SweepEvidence& sweep, FlowId first) {
  std::vector<FlowId> ids;
  for (auto each = sweep.flows.lower_bound(first); each != sweep.flows.end(); ++each) ids.push_back(each->first);
  return ids;
}

std::span<const CountRecord> counts_of_last_round(const SweepEvidence& sweep, std::uint32_t round) {
  const auto is_of_round = [&](const CountRecord& count) { return count.round == round; };
  return {std::find_if_not(sweep.counts.rbegin(), sweep.counts.rend(), is_of_round).base(), sweep.counts.end()};
}

// Linux sends one source six ICMP errors and then one a second, so known hops are not queried. The two leaves follow
// from the plan, and are queried once for each host port to confirm it.
HopMask PathFinder::hops_worth_asking(const Prober::Flow& flow) {
  const bool has_bond = bond_members_of(inventory_, facts_.sweep, flow.from).size() > 1 ||
                        bond_members_of(inventory_, facts_.sweep, flow.to).size() > 1;
  if (flow.planned_hops < 1 || flow.planned_hops > 31 || has_bond) return kEveryHop;
  const HopMask first = 1;
  const HopMask last = first << static_cast<unsigned>(flow.planned_hops - 1);
  HopMask asked = lookups_.is_trusted() ? 0 : kEveryHop & ~(first | last);
  if (leaf_was_asked_.insert(flow.from).second) asked |= first;
  const bool may_name_its_port = facts_[inventory_.device_at(peer_of(flow.to))].answers_from_ingress != false;
  if (leaf_was_asked_.insert(flow.to).second || (may_name_its_port && last != first && !lookups_.is_trusted()))
    asked |= last;
  return asked;
}

bool PathFinder::find(std::vector<Prober::Flow> flows) {
  const FlowId first = next_flow_id(facts_.sweep);
  for (Prober::Flow& flow : flows) flow.asked_hops = hops_worth_asking(flow);
  if (flows.empty()) return true;
  if (!prober_.trace(flows)) return false;
  auto started = flows_traced_since(facts_.sweep, first);
  std::erase_if(started, [&](FlowId id) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    return !flow.trace.error.empty() || inventory_.plane_of(flow.from).transport == Transport::infiniband;
  });
  // A TCP flow can only be traced.
  const bool can_mark = flows.front().tcp_port == 0;
  return (!can_mark || find_bond_members(started)) && complete_paths(started, can_mark);
}

// If a bond's members lead to different leaves, the trace shows the member. Otherwise the leaves' counters are used.
bool PathFinder::find_bond_members(const std::vector<FlowId>& flows) {
  std::optional<AddressBook> book;
  std::vector<MarkedFlow> unknown;
  const auto record = [&](FlowId id, PortId into_leaf, PortId into_host) {
    prober_.record(BondMembersRecord{id, name_port(inventory_, peer_of(into_leaf)), name_port(inventory_, into_host)});
  };
  for (const FlowId id : flows) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    if (!flow.has_unknown_member) continue;
    if (!book) book.emplace(inventory_, facts_);
    const auto hops = book->traced_hops_of(flow);
    const auto members_at = [&](PortId port, std::optional<DeviceId> leaf) {
      auto members = bond_members_of(inventory_, facts_.sweep, port);
      const auto is_elsewhere = [&](PortId member) { return inventory_.device_at(peer_of(member)) != leaf; };
      if (!std::ranges::all_of(members, is_elsewhere)) std::erase_if(members, is_elsewhere);
      return members;
    };
    const auto from = members_at(flow.from, hops.empty() ? std::nullopt : hops.front().device);
    const auto to = members_at(flow.to, hops.empty() || !flow.trace.round_trip ? std::nullopt : hops.back().device);
    if (from.size() == 1 && to.size() == 1) {
      record(id, peer_of(from.front()), to.front());
    } else {
      // List all members, even those that the trace excludes: marking must know every flow that may cross a port.
      auto into_leaves = bond_members_of(inventory_, facts_.sweep, flow.from);
      std::ranges::transform(into_leaves, into_leaves.begin(), peer_of);
      unknown.push_back({id, {into_leaves, bond_members_of(inventory_, facts_.sweep, flow.to)}});
    }
  }
  const auto found = counters_.follow(unknown);
  if (!found) return false;
  for (const auto& [id, ports] : *found) {
    // A flow that dies on the way reaches neither member, but is still evidence about the earlier cables.
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    const auto to = flow.trace.round_trip ? ports[1] : ports[1].value_or(flow.to);
    if (ports[0] && to) record(id, *ports[0], *to);
  }
  return true;
}

// Lists the candidate ports for each inter-switch hop of the path, in order.
MarkedFlow PathFinder::choices_of(FlowId id, const Path& path) const {
  const TracedFlow& flow = facts_.sweep.flows.at(id);
  const Topology& topology = sweep_scope_.topology_of(flow.from);
  MarkedFlow marked{id, std::vector<std::vector<PortId>>(path.length - 2)};
  for (const Crossing& crossing : path.crossings) {
    if (inventory_.is_uplink(cable_of(crossing.arrival)))
      marked.choices.at(topology.distance(topology.far_device(flow.from), inventory_.device_at(crossing.arrival)) - 1)
          .push_back(crossing.arrival);
  }
  return marked;
}

void PathFinder::record_path(FlowId id, PathMethod method, const LookupTracer::Entries& entries) {
  PathRecord record{id, method};
  for (const auto& entry : entries)
    record.entries.push_back(entry ? std::optional(name_port(inventory_, *entry)) : std::nullopt);
  prober_.record(std::move(record));
}

bool PathFinder::complete_paths(const std::vector<FlowId>& flows, bool can_mark) {
  Routes routes = read_routes(sweep_scope_, facts_);
  const auto is_on_a_shortest_path = [&](FlowId id) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    return routes.paths.contains(id) && !inventory_.plane_of(flow.from).is_adaptive() &&
           sweep_scope_.topology_of(flow.from).switches_between(flow.from, flow.to) == routes.paths.at(id).length - 1;
  };
  const auto is_open = [&](FlowId id) {
    return is_on_a_shortest_path(id) && !std::ranges::all_of(routes.paths.at(id).crossings, &Crossing::certain);
  };
  if (std::ranges::none_of(flows, is_open)) return true;

  auto asked = flows;
  std::erase_if(asked, [&](FlowId id) {
    return !is_on_a_shortest_path(id) || facts_.sweep.flows.at(id).trace.real_source_port == 0;
  });
  if (!lookups_.is_useless()) {
    auto answers = lookups_.follow(asked);
    if (!answers) return false;
    lookups_.compare_with_traces(*answers);
    if (lookups_.is_trusted()) {
      for (const auto& [id, entries] : *answers) record_path(id, PathMethod::lookup, entries);
      routes = read_routes(sweep_scope_, facts_);
    }
  }

  std::vector<MarkedFlow> open;
  for (const FlowId id : flows) {
    // If a flow dies at a switch that has no next hop for it, counters would add nothing.
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    const bool ends_at_a_switch = flow.method == PathMethod::lookup && !flow.trace.round_trip;
    if (can_mark && is_open(id) && !ends_at_a_switch) open.push_back(choices_of(id, routes.paths.at(id)));
  }
  auto found = counters_.follow(std::move(open));
  if (!found) return false;
  for (auto& [id, entries] : *found) {
    entries.insert(entries.begin(), peer_of(facts_.sweep.flows.at(id).from));
    record_path(id, PathMethod::counters, entries);
  }
  return true;
}

// If a port sent fewer packets than were delivered along paths through it, those paths are wrong.
bool PathFinder::counters_contradict(const Routes& routes, std::uint32_t round) const {
  std::map<PortId, std::uint64_t> arrived;
  for (const CountRecord& count : counts_of_last_round(facts_.sweep, round)) {
    if (!routes.paths.contains(count.flow)) continue;
    for (const Crossing& crossing : routes.paths.at(count.flow).crossings) {
      if (crossing.certain() && inventory_.is_uplink(cable_of(crossing.arrival)))
        arrived[peer_of(crossing.arrival)] += count.received;
    }
  }
  return std::ranges::any_of(arrived, [&](const auto& each) {
    const auto window = traffic_around(facts_.sweep, inventory_.device_at(each.first), round);
    const auto sent =
        window && window->after->lag == Millis() ? window->rise(each.first, LinkCounter::sent_packets) : std::nullopt;
    return sent && *sent + kPacketsInFlight < each.second;
  });
}

std::optional<std::map<FlowId, bool>> PathFinder::follow_again(const Routes& routes, const std::vector<FlowId>& flows) {
  const auto& known = facts_.sweep.flows;
  std::map<PathMethod, std::vector<FlowId>> by_method;
  for (const FlowId id : flows) {
    auto& own = by_method[known.at(id).method];
    if (own.size() < kMaxFlowsFollowedAgain || known.at(id).method == PathMethod::lookup) own.push_back(id);
  }
  std::map<FlowId, bool> moved;
  const auto answers = lookups_.follow(by_method[PathMethod::lookup]);
  if (!answers) return std::nullopt;
  for (const auto& [id, entries] : *answers) moved[id] = differ(entries, known.at(id).entries);

  const auto traces = prober_.trace_again(by_method[PathMethod::trace]);
  if (!traces) return std::nullopt;
  const AddressBook book(inventory_, facts_);
  for (const auto& [id, hops] : *traces) {
    TracedFlow again = known.at(id);
    again.trace.hops = hops;
    moved[id] = traces_differ(book.traced_hops_of(known.at(id)), book.traced_hops_of(again));
  }

  std::vector<MarkedFlow> marked;
  for (const FlowId id : by_method[PathMethod::counters]) {
    const TracedFlow& flow = known.at(id);
    const auto all_paths = fit_path(sweep_scope_.topology_of(flow.from), flow.from, flow.to,
                                    std::vector<Hop>(routes.paths.at(id).length - 1));
    if (all_paths) marked.push_back(choices_of(id, *all_paths));
  }
  auto found = counters_.follow(std::move(marked));
  if (!found) return std::nullopt;
  for (auto& [id, entries] : *found) {
    entries.insert(entries.begin(), std::nullopt);
    moved[id] = differ(entries, known.at(id).entries);
  }
  return moved;
}

bool PathFinder::have_moved(const std::vector<FlowId>& flows) {
  const auto followed = follow_again(read_routes(sweep_scope_, facts_), flows);
  return !followed || std::ranges::any_of(flows, [&](FlowId id) {
    if (followed->contains(id)) return followed->at(id);
    return facts_.sweep.flows.at(id).method == PathMethod::lookup;
  });
}

bool PathFinder::check_paths(std::uint32_t round) {
  const Routes routes = read_routes(sweep_scope_, facts_);
  const auto can_move = [&](FlowId id) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    const Plane& plane = inventory_.plane_of(flow.from);
    return routes.paths.contains(id) && routes.paths.at(id).length > 2 && !flow.moved_in && !plane.is_adaptive() &&
           plane.transport != Transport::infiniband;
  };
  std::map<FlowId, bool> has_lost;
  bool counters_have_no_lag = true;
  for (const CountRecord& count : counts_of_last_round(facts_.sweep, round)) {
    if (!can_move(count.flow)) continue;
    has_lost[count.flow] |= count.received < count.sent;
    const auto window =
        traffic_around(facts_.sweep, inventory_.device_at(peer_of(facts_.sweep.flows.at(count.flow).from)), round);
    counters_have_no_lag = counters_have_no_lag && window && window->after->lag == Millis();
  }
  std::vector<FlowId> flows;
  for (const auto& [id, lost] : has_lost) {
    // A flow that lost nothing is checked only by `counters_contradict`, unless counters lag or a lookup gave its path.
    if (lost || !counters_have_no_lag || facts_.sweep.flows.at(id).method == PathMethod::lookup) flows.push_back(id);
  }
  std::stable_partition(flows.begin(), flows.end(), [&](FlowId id) { return has_lost.at(id); });
  const bool is_contradicted = counters_contradict(routes, round);
  const auto followed = follow_again(routes, flows);
  if (!followed) return false;

  MovedFlows moved{round};
  for (const auto& [id, has_moved] : *followed) {
    if (has_moved) moved.flows.push_back(id);
  }
  if (is_contradicted && moved.flows.empty()) lookups_.distrust();
  // If many flows have moved, treat all as moved. A flow that is back on its path may have been elsewhere meanwhile.
  if (is_contradicted || (moved.flows.size() > 1 && 4 * moved.flows.size() >= followed->size())) {
    moved.flows.clear();
    for (const auto& [id, flow] : facts_.sweep.flows) {
      if (can_move(id)) moved.flows.push_back(id);
    }
  }
  found_moves_ = !moved.flows.empty();
  if (!found_moves_) return true;
  counters_.forget_failures();
  prober_.record(std::move(moved));
  return true;
}

}  // namespace starctl
