#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "inventory/cabling/placement.h"
#include "inventory/scope.h"

namespace starctl {

enum class DifferenceKind : std::uint8_t { miswired, missing, unexpected, degraded };
constexpr auto enum_names(DifferenceKind /*tag*/) { return names("miswired", "missing", "unexpected", "degraded"); }

enum class Cost : std::uint8_t { performance, tidiness };  // what a difference harms; `tidiness` is harmless
constexpr auto enum_names(Cost /*tag*/) { return names("performance", "tidiness"); }

// One end of a cable. It has the plan's names if the plan has this port, and otherwise the observed names.
struct CableEnd {
  std::string device;
  std::string port;
  std::string faceplate{};  // the port's label on the device
  std::string rack{};
  std::optional<DeviceId> known{};  // set if the plan has the device
  std::optional<PortId> planned{};  // set if the plan has a cable at this port
};

struct Difference {
  DifferenceKind kind = DifferenceKind::miswired;
  CableEnd at;
  std::optional<CableEnd> expected{};  // where the plan says that `at` leads
  std::optional<CableEnd> observed{};  // where it really leads
  Cost cost = Cost::performance;
  std::string detail{};
  std::string remedy{};  // identical for two swapped cables
  std::string label{};   // of the planned cable
  CableEnd work_at{};    // where the technician must go
};

// One job for a technician.
struct WorkStep {
  std::string rack;
  std::string device;
  std::string port;
  Cost cost = Cost::performance;
  std::string action;
  std::vector<std::string> labels{};
};

enum class CableState : std::uint8_t { left_out, as_planned, degraded, wrong, unverified };

// A cable, or a port, that the evidence neither confirms nor contradicts.
struct Doubt {
  CableEnd at;
  Error why;
};

struct CablingDiff {
  std::vector<CableState> states;  // by CableId
  std::vector<Difference> differences{};
  std::vector<Doubt> doubts{};
  std::map<DeviceId, Error> unseen{};  // devices that were not seen, so their cables are unverified
  std::vector<std::string> not_compared{};
  NodeNames placed_by_neighbours{};  // unnamed switches that were identified by their cables

  std::size_t count(CableState state) const { return std::ranges::count(states, state); }
};

CablingDiff compare_cabling(const Inventory& plan, const Scope& scope, const Survey& survey,
                            const Placement& placement);

// Returns one step per remedy, sorted by rack, device and port.
std::vector<WorkStep> work_order(const std::vector<Difference>& differences);

}  // namespace starctl
