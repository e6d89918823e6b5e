#pragma once

#include "core/protocol/capture.h"
#include "core/protocol/probe_messages.h"
#include "evidence/flow_name.h"
#include "evidence/port_name.h"

namespace starctl {

// What a sweep stores beside its traces and counts. Names of types and fields are the stored format.

enum class PathMethod : std::uint8_t { trace, lookup, counters };
constexpr auto enum_names(PathMethod /*tag*/) { return names("trace", "lookup", "counters"); }

// Where a flow enters each switch, as the switches' own lookups or their ports' counters tell.
struct PathRecord {
  static constexpr const char* kType = "path";
  FlowId flow{};
  PathMethod method = PathMethod::lookup;
  std::vector<std::optional<PortName>> entries{};

  static void fields(auto& self, auto&& field) {
    field("flow", self.flow);
    field("method", self.method);
    field("entries", self.entries);
  }
};

// The members that a flow from or to a bond really uses.
struct BondMembersRecord {
  static constexpr const char* kType = "bond_members";
  FlowId flow{};
  PortName from;
  PortName to;

  static void fields(auto& self, auto&& field) {
    field("flow", self.flow);
    field("from", self.from);
    field("to", self.to);
  }
};

// Flows that were found on a different path after a round. Their loss in that round cannot be attributed to a cable.
struct MovedFlows {
  static constexpr const char* kType = "moved_flows";
  std::uint32_t round = 0;
  std::vector<FlowId> flows{};

  static void fields(auto& self, auto&& field) {
    field("round", self.round);
    field("flows", self.flows);
  }
};

// A summary of a device's routing tables; devices/linux/route_tables.sh has its form.
struct RouteCapture {
  static constexpr const char* kType = "routes";
  std::string device;
  std::vector<Captured> items{};

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("items", self.items);
  }
};

// Flows that failed in earlier runs, for this one to probe again.
struct EarlierFailures {
  static constexpr const char* kType = "earlier_failures";
  std::vector<FlowName> flows{};

  static void fields(auto& self, auto&& field) { field("flows", self.flows); }
};

// How much a sweep covered. Of the route survey's many flows, only those that failed are stored individually.
struct SweepSummary {
  static constexpr const char* kType = "sweep_summary";
  Millis took{};
  std::uint64_t survey_flows = 0;
  std::uint64_t pairs = 0;  // of ports, each direction by itself
  std::uint64_t possible_pairs = 0;
  std::uint64_t fewest_flows_across =
      0;                                // the fewest flows that any cable is expected to have carried in one direction
  std::vector<PortName> unexplained{};  // sources of flows that failed, were not traced, and can cross no known fault

  static void fields(auto& self, auto&& field) {
    field("took_ms", self.took);
    field("survey_flows", self.survey_flows);
    field("pairs", self.pairs);
    field("possible_pairs", self.possible_pairs);
    field("fewest_flows_across", self.fewest_flows_across);
    field("unexplained", self.unexplained);
  }
};

}  // namespace starctl
