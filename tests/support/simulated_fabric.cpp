#include "tests/support/simulated_fabric.h"

#include "playbooks/judge/digest.h"
#include "playbooks/judge/judge.h"
#include "playbooks/stages/sweep/stage.h"
#include "probes/sweep.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// splitmix64's last step.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31U;
}

}  // namespace

SimulatedFabric::SimulatedFabric(Inventory inventory, std::uint32_t seed)
    : plan_(must(make_run_plan({.purpose = kDiagnosis}, std::move(inventory),
                               must(parse_playbook("test", "version: 1\nstages: [run: login, run: sweep]")),
                               {{"", default_limits()}}))),
      facts_(empty_facts(plan_)),
      random_(seed),
      hash_seed_(seed) {}

PortId SimulatedFabric::port(const std::string& target) const { return must(find_target_port(inventory(), target)); }

void SimulatedFabric::lose_both_ways(CableId cable, Loss loss) {
  for (const PortId end : ends_of(cable)) losses[end] = loss;
}

void SimulatedFabric::lose_on_arrival_at(DeviceId device, Loss loss) {
  for (const PortId end : inventory().ports_of(device)) losses[end] = loss;
}

RunResult SimulatedFabric::diagnose() {
  topology_.emplace(inventory(), PlaneId{}, std::vector(unrouted.begin(), unrouted.end()));
  for (const DeviceId host : plan_.scope.hosts()) record(Contact{inventory()[host].name});
  for (const DeviceId id : reads_switches ? plan_.scope.switches() : std::vector<DeviceId>()) {
    facts_.devices[index_of(id)].login = Done{};
    facts_.devices[index_of(id)].answers_from_ingress = false;
  }
  const SweepScope sweep_scope(inventory(), plan_.scope, facts_, plan_.scope.hosts());
  sweep(sweep_scope, facts_, plan_.playbook.stages.back().as<SweepStage>()->probes, *this,
        static_cast<std::uint32_t>(random_()));
  for (const Stage& stage : plan_.playbook.stages) record(StageMark{stage.name, true});
  return judge_run(plan_, facts_);
}

std::uint64_t SimulatedFabric::most_packets_from_a_port() const {
  std::uint64_t most = 0;
  for (const auto& [from, packets] : sent_from_) most = std::max(most, packets);
  return most;
}

void SimulatedFabric::record(Record evidence) { must(digest(inventory(), std::move(evidence), facts_)); }

PortName SimulatedFabric::name(PortId id) const { return {inventory().owner(id).name, inventory()[id].name}; }

IpAddress SimulatedFabric::address_of(PortId host_port) const {
  return inventory()[hosts_are_bonded ? inventory().ports_of(inventory().device_at(host_port)).front() : host_port]
      .address->ip;
}

Prober::Flow SimulatedFabric::with_source_port(Flow flow) {
  if (flow.source_port == 0)
    flow.source_port = last_source_port_ = static_cast<UdpPort>(last_source_port_ % 65'000 + 1);
  return flow;
}

SimulatedFabric::Way SimulatedFabric::way_of(const Flow& flow) const {
  const std::uint64_t key = scrambled(scrambled(index_of(flow.from) << 32U | index_of(flow.to)) + flow.source_port);
  const auto choose = [&](std::span<const PortId> ports, DeviceId chooser) {
    return ports[scrambled(key + scrambled(hash_seed_ << 20U | index_of(chooser))) % ports.size()];
  };
  const auto member_of = [&](PortId end) {
    return hosts_are_bonded ? choose(inventory().ports_of(inventory().device_at(end)), inventory().device_at(end))
                            : end;
  };
  const PortId to = member_of(flow.to);
  Way way{{peer_of(member_of(flow.from))}, false, static_cast<double>(key % 10'000) / 10'000};
  if (rails_are_separate && inventory()[flow.from].name != inventory()[flow.to].name) return {};
  const DeviceId last = topology_->far_device(to);
  while (way.arrivals.back() != to) {
    const DeviceId here = inventory().device_at(way.arrivals.back());
    if (missing_routes.contains({here, to})) return way;
    way.arrivals.push_back(here == last ? to : peer_of(choose(topology_->next_hops_to(here, last), here)));
  }
  way.loses_large = is_black_holed(way.arrivals);
  way.arrives = !way.loses_large || swallows_only_large;
  if (!way.arrives) way.arrivals.pop_back();
  return way;
}

double SimulatedFabric::survival(const Way& way, PortId arrival, bool large, std::optional<std::uint32_t> round) const {
  if (large && way.arrives && way.loses_large && arrival == way.arrivals.back()) return 0;
  const auto found = losses.find(arrival);
  if (found == losses.end()) return 1 - background;
  const Loss& loss = found->second;
  const bool is_harmed = way.lot < loss.share_of_flows && (large || !loss.only_large) &&
                         (!loss.only_in_round || loss.only_in_round == round);
  return (1 - background) * (is_harmed ? 1 - loss.rate : 1);
}

// A question is asked twice before it counts as unanswered.
bool SimulatedFabric::survives(const Way& way, std::size_t cables, bool large) {
  double kept = 1;
  for (std::size_t i = 0; i < cables; ++i) kept *= survival(way, way.arrivals[i], large, {});
  return std::binomial_distribution(2, kept)(random_) > 0;
}

PacketCount SimulatedFabric::carry(const Way& way, PacketCount packets, bool large,
                                   std::optional<std::uint32_t> round) {
  using enum LinkCounter;
  const std::uint64_t bytes = large ? 9000 : kSmallProbeBytes;
  std::uint64_t times = 1;
  for (const PortId arrival : way.arrivals) {
    if (duplicating.contains(arrival)) times = 2;
    const double kept = survival(way, arrival, large, round);
    const PacketCount left = kept == 1 ? packets : std::binomial_distribution(packets, kept)(random_);
    const bool is_queued = losses.contains(arrival) && losses.at(arrival).is_congestion;
    const bool is_unsent = is_queued || (losses.contains(arrival) && losses.at(arrival).is_unsent);
    counters_[peer_of(arrival)][sent_packets] += times * (is_unsent ? left : packets);
    counters_[peer_of(arrival)][sent_bytes] += bytes * (is_unsent ? left : packets);
    counters_[peer_of(arrival)][queue_drops] += is_queued ? packets - left : 0;
    counters_[arrival][errors] += counts_errors && !is_queued ? packets - left : 0;
    counters_[arrival][received_packets] += times * left;
    packets = left;
  }
  return way.arrives ? packets : 0;
}

bool SimulatedFabric::listen(const std::vector<PortId>& ports) {
  for (const PortId each : ports)
    record(ProbePort{name(each), "", {}, hosts_are_bonded ? "bond0" : inventory()[each].name, address_of(each)});
  return true;
}

Prober::Hops SimulatedFabric::hops_on(const Flow& flow, const Way& way) {
  Hops hops(way.arrives ? way.arrivals.size() - 1 : flow.planned_hops);
  for (std::size_t hop = 0; hop < std::min(hops.size(), way.arrivals.size()); ++hop) {
    const DeviceId asked = inventory().device_at(way.arrivals[hop]);
    if (!silent.contains(asked) && survives(way, hop + 1) && survives({{flow.from}, true, way.lot}, 1))
      hops[hop] = inventory()[inventory().ports_of(asked).front()].address->ip;
    if (hops[hop] && !reads_switches) hops[hop] = inventory()[way.arrivals[hop]].address->ip;
  }
  return hops;
}

bool SimulatedFabric::trace(const std::vector<Flow>& flows) {
  for (const Flow& asked : flows) {
    const FlowId id = id_at<FlowId>(flows_.size());
    const Flow& flow = flows_.emplace_back(with_source_port(asked));
    const Way there = way_of(flow);
    const Way back = way_of({.from = flow.to, .to = flow.from, .source_port = flow.source_port});
    Traced traced{.flow = id, .hops = hops_on(flow, there), .real_source_port = flow.source_port};
    Micros time(10);
    for (const auto& [port, delay] : delays)
      time += delay * (std::ranges::count(there.arrivals, port) + std::ranges::count(back.arrivals, port));
    if (there.arrives && back.arrives && survives(there, there.arrivals.size()) && survives(back, back.arrivals.size()))
      traced.round_trip = time;
    record(TraceRecord{name(flow.from), name(flow.to), flow.source_port, 0, traced});
  }
  return true;
}

std::optional<std::map<FlowId, Prober::Hops>> SimulatedFabric::trace_again(const std::vector<FlowId>& flows) {
  std::map<FlowId, Hops> traces;
  for (const FlowId id : flows) traces[id] = hops_on(flows_[index_of(id)], way_of(flows_[index_of(id)]));
  return traces;
}

std::optional<std::vector<Prober::Failure>> SimulatedFabric::survey(const std::vector<Flow>& flows) {
  std::vector<Failure> failures;
  for (const Flow& asked : flows) {
    const Flow flow = with_source_port(asked);
    const Way way = way_of(flow);
    if (!way.arrives || !(survives(way, way.arrivals.size(), true) || carry(way, 7, true, {}) > 0))
      failures.push_back({flow});
  }
  return failures;
}

PacketCount SimulatedFabric::copies_of(const Way& way, PacketCount arrived) const {
  return std::ranges::any_of(way.arrivals, [&](PortId arrival) { return duplicating.contains(arrival); }) ? arrived : 0;
}

std::optional<std::map<FlowId, Prober::Mark>> SimulatedFabric::mark(const std::map<FlowId, PacketCount>& packets) {
  std::map<FlowId, Mark> tallies;
  for (const auto& [id, count] : packets) {
    const Way way = way_of(flows_[index_of(id)]);
    const PacketCount arrived = carry(way, count, false, {});
    tallies[id] = {count, count - arrived, copies_of(way, arrived)};
  }
  return tallies;
}

bool SimulatedFabric::send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
                           std::uint32_t /*packets_per_second*/) {
  if (delays_end_at_first_round) delays.clear();
  if (jobs_start_with_first_round) carries_jobs = true;
  if (rehashes.contains(round)) hash_seed_ += 1000;
  for (const auto& [id, count] : packets) {
    const Flow& flow = flows_[index_of(id)];
    const bool is_busy = busy.contains(inventory()[flow.to].device);
    for (const bool large : {false, true}) {
      const PacketCount arrived = carry(way_of(flow), count, large, round);
      const PacketCount unread = is_busy ? arrived / 10 : 0;
      const ArrivalPattern pattern{count - arrived, reorders_everywhere ? arrived / 5 : 0,
                                   copies_of(way_of(flow), arrived)};
      record(CountRecord{id, round, large ? Mtu{9000} : kSmallProbeBytes, count, arrived - unread, 0, unread, "",
                         pattern});
      sent_from_[flow.from] += count;
    }
  }
  rounds_sent_ = round + 1;
  return true;
}

bool SimulatedFabric::read_traffic(const std::vector<DeviceId>& switches) {
  using enum LinkCounter;
  clock_ += std::chrono::seconds(1);
  for (const DeviceId id : reads_switches ? switches : std::vector<DeviceId>()) {
    TrafficReading reading{rounds_sent_, clock_};
    for (const PortId each : inventory().ports_of(id)) {
      if (carries_jobs && !unrouted.contains(cable_of(each))) {
        for (const LinkCounter which : {sent_packets, received_packets})
          counters_[each][which] += 100'000 + random_() % 100'000;
      }
      for (const LinkCounter which : {sent_packets, received_packets, sent_bytes, queue_drops, errors})
        reading.ports[each].at(index_of(which)) = counters_[each][which];
    }
    facts_.sweep.traffic[id].push_back(std::move(reading));
  }
  return true;
}

bool SimulatedFabric::read_route_tables(const std::vector<DeviceId>& devices) {
  for (const DeviceId id : reads_switches ? devices : std::vector<DeviceId>()) {
    auto& table = facts_.sweep.route_tables[id] = {{"main", Ipv4{0}, Ipv4{UINT32_MAX}, 0, true}};
    for (const auto& [lacking, to] : missing_routes) {
      if (lacking == id) table.push_back({"main", address_of(to), address_of(to), 32, false});
    }
  }
  return true;
}

bool SimulatedFabric::read_counters(ReadKind read_kind) {
  for (const DeviceId id : reads_switches ? plan_.scope.switches() : std::vector<DeviceId>()) {
    PortTable table;
    for (const PortId each : inventory().ports_of(id)) {
      LinkPort& seen = table.port(inventory()[each].name);
      seen.state = LinkState::up;
      for (const LinkCounter which : {LinkCounter::errors, LinkCounter::sent_bytes})
        seen.counters[which] = {counters_[each][which]};
    }
    facts_.devices[index_of(id)].readings[read_kind] = table;
  }
  return true;
}

}  // namespace starctl
