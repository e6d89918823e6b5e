#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "reports/model/report.h"

namespace starctl {

struct BitErrorTest {
  Millis length{};  // 0 if an end was not measured
  bool is_prbs = false;
};

// How hard a run tested, and what it learnt about which tests apply.
struct Effort {
  std::map<std::string, Strength, std::less<>> of_check{};
  std::map<std::pair<std::string, std::string>, Strength> of_profile{};  // by a profile's reference, and a check
  // Likewise, for every check and with the expected versions and models too. A pass stands only for these values.
  std::map<std::pair<std::string, std::string>, Strength> profile_values{};
  std::set<std::string> group_checks{};  // those that are harder with more hosts
  bool is_applied = false;
  std::map<DeviceId, Millis> soaks{};
  std::map<CableId, BitErrorTest> bit_error_tests{};
  std::vector<std::vector<PortId>> exchanged_traffic{};  // groups of host ports that reached each other
  std::map<DeviceId, bool> has_gpus{};                   // of the hosts for which it is known
  std::set<DeviceId> has_mounts{};

  Strength strength_of(std::string_view check) const {
    const auto found = of_check.find(check);
    return found != of_check.end() ? found->second : Strength();
  }
};

// One evaluated run, as the input of a report. Its ids refer to its own inventory.
struct JudgedRun {
  RunSummary summary;
  const Inventory& inventory;
  const Scope& scope;
  const RunResult& result;
  std::vector<Asset> assets{};
  Effort effort{};
};

// Maps the ids of an older inventory to those of the newest by name, because a plan may change between runs. A cable
// matches only if both of its ends match.
class IdMap {
 public:
  IdMap(const Inventory& old, const Inventory& newest);

  // Removes the device and its cables from the map.
  void forget(const Inventory& old, DeviceId device);
  void forget(CableId old);

  std::optional<DeviceId> operator()(DeviceId old) const { return devices_[index_of(old)]; }
  std::optional<PortId> operator()(PortId old) const { return ports_[index_of(old)]; }
  std::optional<CableId> operator()(CableId old) const {
    const auto port = (*this)(ends_of(old)[0]);
    return port ? std::optional(cable_of(*port)) : std::nullopt;
  }

 private:
  std::vector<std::optional<DeviceId>> devices_;
  std::vector<std::optional<PortId>> ports_;
};

// A waiver accepts a fault but does not repair it, so runs are compared by the status before any waiver.
inline Status unwaived_status(const Finding& finding) { return finding.waived ? finding.waived->was : finding.status; }

inline bool is_conclusive(const Finding& finding) {
  return finding.status != Status::skip && unwaived_status(finding) != Status::error;
}

inline bool waits_for_apply(const Finding& finding) {
  return finding.status == Status::skip && finding.cause == ErrorKind::needs_apply;
}

// The device and port of a finding, if the inventory contains them.
struct FindingSite {
  std::optional<DeviceId> device{};
  std::optional<PortId> port{};
};
FindingSite site_of(const Inventory& inventory, const Finding& finding);

}  // namespace starctl
