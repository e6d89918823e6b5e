#pragma once

#include <span>

#include "diagnose/assessment.h"
#include "probes/counter_tracer.h"
#include "probes/lookup_tracer.h"

namespace starctl {

// A lower bound on the next flow's id. Pass it to flows_traced_since later, to get the flows traced in between.
FlowId next_flow_id(const SweepEvidence& sweep);
std::vector<FlowId> flows_traced_since(const SweepEvidence& sweep, FlowId first);

// The counts of the newest round, or none if `round` is not the newest.
std::span<const CountRecord> counts_of_last_round(const SweepEvidence& sweep, std::uint32_t round);

// Finds the cables that flows take. Methods return false if interrupted, unless they say otherwise.
class PathFinder {
 public:
  PathFinder(const SweepScope& sweep_scope, const ClusterFacts& facts, Prober& prober)
      : sweep_scope_(sweep_scope),
        inventory_(sweep_scope.inventory()),
        facts_(facts),
        prober_(prober),
        lookups_(sweep_scope, facts, prober),
        counters_(inventory_, facts, prober) {}

  // Starts these flows, and records their paths.
  bool find(std::vector<Prober::Flow> flows);
  // Finds the paths of that round's flows again, and records those that moved. Read the switches' counters first.
  bool check_paths(std::uint32_t round);
  bool did_last_check_find_moves() const { return found_moves_; }

  // Whether any of these flows has left its path, or no longer has one. It records nothing, and is true if interrupted.
  bool have_moved(const std::vector<FlowId>& flows);

 private:
  HopMask hops_worth_asking(const Prober::Flow& flow);
  bool find_bond_members(const std::vector<FlowId>& flows);
  bool complete_paths(const std::vector<FlowId>& flows, bool can_mark);
  MarkedFlow choices_of(FlowId id, const Path& path) const;
  void record_path(FlowId id, PathMethod method, const LookupTracer::Entries& entries);
  bool counters_contradict(const Routes& routes, std::uint32_t round) const;
  // For each flow that could be followed again, whether it has moved.
  std::optional<std::map<FlowId, bool>> follow_again(const Routes& routes, const std::vector<FlowId>& flows);

  const SweepScope& sweep_scope_;
  const Inventory& inventory_;
  const ClusterFacts& facts_;
  Prober& prober_;
  LookupTracer lookups_;
  CounterTracer counters_;
  bool found_moves_ = false;
  std::set<PortId> leaf_was_asked_;  // by host port, as the source of a flow or its destination
};

}  // namespace starctl
