#include "probes/loss_monitor.h"

#include <algorithm>
#include <random>

#include "diagnose/locator.h"
#include "probes/reach_survey.h"
#include "probes/round_plan.h"
#include "probes/sweep.h"

namespace starctl {
namespace {

constexpr std::size_t kFollowUpFlows = 4;   // each way; fewer flows cannot confirm a faulty cable
constexpr PacketCount kSteadyPackets = 12;  // each way, of both sizes together
constexpr PacketCount kFollowUpPackets = 15;
constexpr std::uint32_t kBurstRate = 4000;  // packets a second
constexpr int kMaxFollowUps = 3;
constexpr double kMinFaultProbability = 0.99;
constexpr std::size_t kLossyRoundsBeforeSweep = 3;

}  // namespace

void LossMonitor::find_flows() {
  if (!trace_cables(sweep_scope_, facts_, *prober_, paths_, std::random_device()(), kFollowUpFlows) ||
      !prober_->read_traffic(sweep_scope_.scope().switches()))
    return;
  routes_ = read_routes(sweep_scope_, facts_);
  const FabricFacts fabric = assess_fabric(sweep_scope_, facts_, {kSteadyPackets});
  steady_ = RoundPlan(sweep_scope_.inventory(), facts_, routes_, fabric, {}).allot(demands_after(sweep_scope_, fabric));
  std::erase_if(steady_, [&](const auto& entry) { return !routes_.paths.contains(entry.first); });
  std::set<PortId> crossed;
  for (const auto& [flow, path] : routes_.paths) {
    if (steady_.contains(flow)) steady_[flow] = std::min(steady_[flow], kSteadyPackets / 2);
    for (const Crossing& crossing : path.crossings) {
      if (crossing.certain()) across_[crossing.arrival].push_back(flow);
      if (crossing.certain() && steady_.contains(flow)) crossed.insert(crossing.arrival);
    }
  }
  for (std::size_t i = 0; i < sweep_scope_.inventory().cables().size(); ++i) {
    const auto ends = ends_of(id_at<CableId>(i));
    cables_owed_ += sweep_scope_.must_measure(id_at<CableId>(i)) ? 1 : 0;
    cables_crossed_ += crossed.contains(ends[0]) && crossed.contains(ends[1]) ? 1 : 0;
  }
}

bool LossMonitor::do_all_routes_work() {
  std::mt19937 random(std::random_device{}());
  ReachSurvey survey(sweep_scope_, facts_, *prober_, random);
  return !survey.run(listening_ports(sweep_scope_, facts_), sweep_scope_.scope().switches()) ||
         survey.take_failures({}).empty();
}

std::vector<FlowId> LossMonitor::lossy_flows() const {
  std::vector<FlowId> lossy;
  for (const CountRecord& count : facts_.sweep.counts) {
    const bool is_unexpected =
        is_cable_evidence(count) && count.received < count.sent && !expected_.contains(count.flow);
    if (is_unexpected && (lossy.empty() || lossy.back() != count.flow)) lossy.push_back(count.flow);
  }
  return lossy;
}

std::map<FlowId, PacketCount> LossMonitor::flows_beside(const std::vector<FlowId>& lossy) const {
  std::map<FlowId, PacketCount> packets;
  for (const FlowId flow : lossy) {
    packets[flow] = kFollowUpPackets;
    for (const Crossing& crossing : routes_.paths.at(flow).crossings) {
      if (!across_.contains(crossing.arrival)) continue;
      std::size_t taken = 0;
      for (const FlowId other : across_.at(crossing.arrival)) {
        // Only a flow that has lost nothing yet is an independent test of the suspect.
        const bool is_new = std::ranges::find(lossy, other) == lossy.end();
        if (is_new && !expected_.contains(other) && ++taken <= kFollowUpFlows + 1) packets[other] = kFollowUpPackets;
      }
    }
  }
  return packets;
}

// Loss that is too low to locate in one round shows up as lossy flows that cross the same cable in several rounds.
bool LossMonitor::has_repeated_loss(const std::vector<FlowId>& lossy) {
  std::set<CableId> cables;
  for (const FlowId flow : lossy) {
    for (const Crossing& crossing : routes_.paths.at(flow).crossings) cables.insert(cable_of(crossing.arrival));
  }
  std::size_t most = 0;
  for (const CableId cable : cables) most = std::max(most, ++lossy_rounds_[cable]);
  if (most >= kLossyRoundsBeforeSweep) lossy_rounds_.clear();
  return most >= kLossyRoundsBeforeSweep;
}

RoundResult LossMonitor::round() {
  if (steady_.empty() || !prober_->send(round_++, steady_, kBurstRate)) return RoundResult::clear;
  const auto lossy = lossy_flows();
  if (lossy.empty()) return RoundResult::clear;
  const RoundResult result = follow_up();
  return result == RoundResult::clear && has_repeated_loss(lossy) ? RoundResult::unclear : result;
}

RoundResult LossMonitor::follow_up() {
  for (int attempt = 0; attempt < kMaxFollowUps; ++attempt) {
    const auto lossy = lossy_flows();
    if (!prober_->send(round_++, flows_beside(lossy), kBurstRate) ||
        !read_queues_after(round_ - 1, routes_, sweep_scope_.inventory(), facts_, *prober_))
      return RoundResult::clear;
    const auto faults = assess_fabric(sweep_scope_, facts_, {}).faults;
    if (faults.empty() && lossy_flows().size() == lossy.size()) return RoundResult::clear;
    if (faults.size() != 1 || !faults.front().confirmed || faults.front().suspect.probability < kMinFaultProbability)
      continue;
    // After a route change, loss on the new paths would be blamed on the cables of the old paths.
    if (!paths_.check_paths(round_ - 1)) return RoundResult::clear;
    const auto has_moved = [](const auto& each) { return each.second.moved_in.has_value(); };
    return std::ranges::any_of(facts_.sweep.flows, has_moved) ? RoundResult::moved : RoundResult::located;
  }
  return RoundResult::unclear;
}

void LossMonitor::expect_loss_at(const Part& part) {
  for (const auto& [flow, path] : routes_.paths) {
    if (share_through(sweep_scope_.inventory(), path, part) > 0) expected_.insert(flow);
  }
}

bool LossMonitor::has_lost_at(const Part& part) const {
  return std::ranges::any_of(facts_.sweep.counts, [&](const CountRecord& count) {
    return count.received < count.sent && is_cable_evidence(count) &&
           share_through(sweep_scope_.inventory(), routes_.paths.at(count.flow), part) > 0;
  });
}

std::map<DeviceId, Micros> LossMonitor::measure_round_trips() {
  std::map<DeviceId, Prober::Flow> longest;
  for (const auto& [id, packets] : steady_) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    Prober::Flow& own = longest[sweep_scope_.inventory().device_at(flow.from)];
    if (const int hops = routes_.paths.at(id).length - 1; hops >= own.planned_hops && flow.trace.round_trip)
      own = {.from = flow.from, .to = flow.to, .planned_hops = hops, .asked_hops = 0};
  }
  std::vector<Prober::Flow> flows;
  for (const auto& [host, flow] : longest) {
    if (flow.from != flow.to) flows.push_back(flow);
  }
  std::map<DeviceId, Micros> times;
  const FlowId first = next_flow_id(facts_.sweep);
  if (flows.empty() || !prober_->trace(flows)) return times;
  for (const FlowId id : flows_traced_since(facts_.sweep, first)) {
    const TracedFlow& flow = facts_.sweep.flows.at(id);
    if (flow.trace.round_trip) times[sweep_scope_.inventory().device_at(flow.from)] = *flow.trace.round_trip;
  }
  return times;
}

}  // namespace starctl
