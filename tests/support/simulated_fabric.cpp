#include "tests/support/simulated_fabric.h"

#include "formats/digest.h"
#include "playbooks/judge.h"
#include "probes/sweep.h"
#include "tests/support/results.h"

namespace starctl {
namespace {

// From 0 to 1, and the same whenever that flow is sent.
double lot_of(FlowId flow) {
  std::mt19937 random(static_cast<std::uint32_t>(flow));
  return std::uniform_real_distribution()(random);
}

}  // namespace

SimulatedFabric::SimulatedFabric(Inventory inventory, std::uint32_t seed)
    : plan_(must(make_run_plan({.command = "diagnose"}, std::move(inventory),
                               must(parse_playbook("test", "version: 1\nstages: [run: login, run: sweep]")),
                               {{"", default_limits()}}))),
      facts_(no_facts_yet(plan_)),
      random_(seed) {}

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
  const SweepGround ground(inventory(), plan_.scope, facts_, plan_.scope.hosts());
  sweep(ground, facts_, plan_.playbook.stages.back().sweep, *this, static_cast<std::uint32_t>(random_()));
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

std::vector<PortId> SimulatedFabric::route(PortId from, PortId to) {
  if (rails_are_separate && inventory()[from].name != inventory()[to].name) return {};
  const DeviceId last = topology_->far_device(to);
  std::vector<PortId> arrivals{peer_of(from)};
  for (DeviceId here = topology_->far_device(from); here != last; here = inventory()[arrivals.back()].device) {
    std::vector<PortId> choices;
    for (const PortId trunk : topology_->trunks_of(here)) {
      if (topology_->distance(last, topology_->far_device(trunk)) < topology_->distance(last, here))
        choices.push_back(peer_of(trunk));
    }
    arrivals.push_back(choices.at(random_() % choices.size()));
  }
  arrivals.push_back(to);
  return is_black_holed(arrivals) ? std::vector<PortId>() : arrivals;
}

double SimulatedFabric::survival(FlowId flow, std::span<const PortId> arrivals, bool large,
                                 std::optional<std::uint32_t> round) const {
  double kept = arrivals.empty() ? 0 : 1;
  for (const PortId arrival : arrivals) {
    kept *= 1 - background;
    const auto found = losses.find(arrival);
    if (found == losses.end()) continue;
    const Loss& loss = found->second;
    if (loss.share_of_flows < 1 && lot_of(flow) >= loss.share_of_flows) continue;
    if ((large || !loss.only_large) && (!loss.only_in_round || loss.only_in_round == round)) kept *= 1 - loss.rate;
  }
  return kept;
}

// A question is asked twice before it counts as unanswered.
bool SimulatedFabric::survives(FlowId flow, std::span<const PortId> arrivals) {
  return std::binomial_distribution(2, survival(flow, arrivals, false))(random_) > 0;
}

bool SimulatedFabric::listen(const std::vector<PortId>& ports) {
  for (const PortId each : ports) record(ProbePort{name(each)});
  return true;
}

bool SimulatedFabric::trace(const std::vector<Flow>& flows) {
  for (const Flow& flow : flows) {
    Traced traced{id_at<FlowId>(routes_.size()), std::vector<std::optional<Ipv4>>(flow.planned_hops)};
    const auto& arrivals = routes_.emplace_back(route(flow.from, flow.to));
    const auto back = route(flow.to, flow.from);
    Micros time(10);
    for (const auto& [port, delay] : delays)
      time += delay * (std::count(arrivals.begin(), arrivals.end(), port) + std::count(back.begin(), back.end(), port));
    if (survives(traced.flow, arrivals) && survives(traced.flow, back)) traced.round_trip = time;
    for (std::size_t hop = 0; hop + 1 < arrivals.size(); ++hop) {
      const bool answers = !silent.contains(inventory()[arrivals[hop]].device) &&
                           survives(traced.flow, std::span(arrivals).first(hop + 1)) &&
                           survives(traced.flow, {&flow.from, 1});
      if (answers) traced.hops.at(hop) = inventory()[arrivals[hop]].address->ip;
    }
    record(TraceRecord{name(flow.from), name(flow.to), 0, 0, traced});
  }
  return true;
}

bool SimulatedFabric::send(std::uint32_t round, const std::map<FlowId, PacketCount>& packets,
                           std::uint32_t /*packets_per_second*/) {
  if (delays_end_at_first_round) delays.clear();
  for (const auto& [id, count] : packets) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    const bool is_busy = busy.contains(inventory()[flow.to].device);
    for (const bool large : {false, true}) {
      const double kept = survival(id, routes_[index_of(id)], large, round) * (is_busy ? 0.9 : 1);
      record(CountRecord{id, round, large ? Mtu{9000} : kSmallProbeBytes, count,
                         std::binomial_distribution(count, kept)(random_), 0, is_busy ? count / 10 : 0});
      sent_from_[flow.from] += count;
      for (const PortId arrival : routes_[index_of(id)]) {
        counters_[peer_of(arrival)][LinkCounter::sent_bytes].total +=
            std::uint64_t{count} * (large ? 9000 : kSmallProbeBytes);
        counters_[arrival][LinkCounter::errors].total +=
            static_cast<std::uint64_t>(count * (1 - survival(id, {&arrival, 1}, large, round)));
      }
    }
  }
  return true;
}

bool SimulatedFabric::read_counters(Look look) {
  for (const DeviceId id : keeps_counters ? plan_.scope.switches() : std::vector<DeviceId>()) {
    PortTable table;
    for (const PortId each : inventory().ports_of(id)) {
      LinkPort& seen = table.port(inventory()[each].name);
      seen.state = LinkState::up;
      for (const LinkCounter which : {LinkCounter::errors, LinkCounter::sent_bytes})
        seen.counters[which] = counters_[each][which];
    }
    facts_.devices[index_of(id)].login = Done{};
    facts_.devices[index_of(id)].looks[look] = table;
  }
  return true;
}

}  // namespace starctl
