#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "devices/action.h"
#include "devices/scheduler_state.h"
#include "evidence/fabric_facts.h"

// The records of parts that starctl has taken out of service, and the reports of such changes.
namespace starctl {

using WallTime = std::chrono::sys_seconds;
std::string to_string(WallTime time);

enum class Guard : std::uint8_t {  // the safety checks that can refuse a change; docs/isolation.md describes each
  connectivity,
  own_path,
  state,
  cabling,
  uplinks,
  hosts,
  jobs,
  rate,
  confidence,
  ambiguity,
  stale,
  many_faults,
  repeat,
  symptom
};
constexpr auto enum_names(Guard /*tag*/) {
  return names("connectivity", "own-path", "state", "cabling", "uplinks", "hosts", "jobs", "rate", "confidence",
               "ambiguity", "stale", "many-faults", "repeat", "symptom");
}
constexpr bool can_be_overridden(Guard guard) {
  return guard != Guard::connectivity && guard != Guard::own_path && guard != Guard::state;
}

struct Objection {  // why a guard refuses a change
  Guard guard = Guard::state;
  std::string message;
  std::string remedy{};
};

enum class PartKind : std::uint8_t { link, nic, network_switch, host };
constexpr auto enum_names(PartKind /*tag*/) { return names("link", "nic", "switch", "host"); }

enum class IsolationState : std::uint8_t { isolating, undoing, restoring, out, restored, undone };
constexpr auto enum_names(IsolationState /*tag*/) {
  return names("isolating", "undoing", "restoring", "out", "restored", "undone");
}

struct Isolation {
  PartKind kind = PartKind::link;
  std::string target;                   // DEVICE or DEVICE:PORT
  std::vector<DeviceAction> actions{};  // in the order in which they are applied
  std::string reason{};
  std::string run{};       // the run that led to it, if any
  bool automatic = false;  // a verdict chose the part, not a person
  std::set<Guard> overrides{};
  IsolationState state = IsolationState::isolating;
  std::string note{};              // why it is in that state
  std::uint32_t failed_tests = 0;  // how often the part failed the test of a restore

  // The journal fills these in.
  std::int64_t id = 0;
  std::string user{};
  WallTime began{};
  WallTime changed{};

  bool is_open() const { return is_under_way() || state == IsolationState::out; }
  bool is_under_way() const {
    return state == IsolationState::isolating || state == IsolationState::undoing || state == IsolationState::restoring;
  }
};

// Parses DEVICE or DEVICE:PORT.
Result<Part> find_part(const Inventory& inventory, std::string_view target);
PartKind kind_of(const Inventory& inventory, const Part& part);

// The cables that stop carrying traffic when the part is isolated. A drained host keeps its cables.
std::vector<CableId> cables_lost_with(const Inventory& inventory, const Part& part);

// The parts of the open isolations, except for those that are no longer in the inventory.
std::vector<Part> isolated_parts(const Inventory& inventory, const std::vector<Isolation>& history);
std::set<CableId> isolated_cables(const Inventory& inventory, const std::vector<Isolation>& history);

struct ShownCommand {
  std::string device;  // empty for the machine that starctl runs on
  std::string line;
};

enum class ChangeEnd : std::uint8_t { planned, done, unchanged, refused, reversed, untested, recorded, failed };
constexpr auto enum_names(ChangeEnd /*tag*/) {
  return names("planned", "done", "unchanged", "refused", "reversed", "untested", "recorded", "failed");
}

// What `isolate` or `restore` did about one part, or would do.
struct ChangeReport {
  PartKind kind = PartKind::link;
  std::string target;
  ChangeEnd end = ChangeEnd::planned;
  std::string summary{};
  std::vector<ShownCommand> commands{};
  std::vector<std::string> capacity{};  // lines about the capacity that remains
  std::vector<std::string> jobs{};      // the jobs that the change would break
  std::string nccl_ib_hca{};            // a value of NCCL_IB_HCA that avoids the isolated NIC
  std::vector<Objection> refusals{};
  std::vector<Objection> overridden{};
  std::vector<std::string> notes{};
};

}  // namespace starctl
