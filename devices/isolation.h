#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "evidence/fabric_facts.h"

// Parts that starctl has taken out of service.
namespace starctl {

using WallTime = std::chrono::sys_seconds;
std::string to_string(WallTime time);

// The names are stored in the journal.
enum class LeverKind : std::uint8_t {
  slurm_node,
  kubernetes_node,
  frr_traffic,
  sonic_traffic,
  eapi_traffic,
  linux_port,
  sonic_port,
  nvue_port,
  eapi_port,
  infiniband_port
};
constexpr auto enum_names(LeverKind /*tag*/) {
  return names("slurm_node", "kubernetes_node", "frr_traffic", "sonic_traffic", "eapi_traffic", "linux_port",
               "sonic_port", "nvue_port", "eapi_port", "infiniband_port");
}

enum class Position : std::uint8_t { in_service, out };

// One setting that puts something out of service.
struct Lever {
  LeverKind kind = LeverKind::linux_port;
  std::string runner;                 // the device that is told; blank for the scheduler
  std::string subject{};              // the port as that device calls it, or the host
  std::string guid{};                 // of an InfiniBand switch
  std::string adapter{};              // by which the runner reaches it
  bool was_out = false;               // by another's doing, so it is never moved
  std::vector<std::string> routes{};  // static ones, which Linux drops with the port

  bool drains_a_host() const { return kind <= LeverKind::kubernetes_node; }
  bool shuts_a_port() const { return kind >= LeverKind::linux_port; }
  bool is_same(const Lever& other) const {
    return kind == other.kind && subject == other.subject && guid == other.guid &&
           (runner == other.runner || !guid.empty());
  }
};

enum class Guard : std::uint8_t {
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
constexpr bool can_be_overridden(Guard guard) { return guard > Guard::state; }

struct Objection {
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
  std::string target;
  std::vector<Lever> levers{};  // in the order of pulling
  std::string reason{};
  std::string run{};
  bool automatic = false;  // a verdict chose it
  std::set<Guard> overrides{};
  IsolationState state = IsolationState::isolating;
  std::string note{};  // on how it came to that state
  std::uint32_t failed_tests = 0;

  // The journal gives these.
  std::int64_t id = 0;
  std::string user{};
  WallTime began{};
  WallTime changed{};

  bool is_open() const { return state <= IsolationState::out; }
  bool is_under_way() const { return state < IsolationState::out; }
};

// Reads DEVICE or DEVICE:PORT.
Result<Part> find_part(const Inventory& inventory, std::string_view target);
PartKind kind_of(const Inventory& inventory, const Part& part);

// Those that stop carrying traffic. A drained host keeps its own.
std::vector<CableId> cables_lost_with(const Inventory& inventory, const Part& part);

// Of open isolations, as far as the inventory still has their parts.
std::set<CableId> isolated_cables(const Inventory& inventory, const std::vector<Isolation>& history);

struct NodeState {
  bool is_drained = false;
  std::string reason{};
  bool is_down = false;

  static constexpr std::string_view kOwnMark = "starctl: ";
  bool is_by_starctl() const { return reason.starts_with(kOwnMark); }
};

struct RunningJob {
  std::string name;
  std::vector<std::string> hosts;
};

// By the scheduler's own names of hosts.
struct SchedulerState {
  std::map<std::string, NodeState> nodes{};
  std::vector<RunningJob> jobs{};

  // Either name may have a domain.
  std::optional<std::string> node_named(const std::string& host) const;
};

struct ShownCommand {
  std::string device;  // blank for this machine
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
  std::vector<std::string> capacity{};
  std::vector<std::string> jobs{};  // that it breaks
  std::string nccl_ib_hca{};
  std::vector<Objection> refusals{};
  std::vector<Objection> overridden{};
  std::vector<std::string> notes{};
};

}  // namespace starctl
