#pragma once

#include <optional>
#include <vector>

#include "core/text.h"
#include "reports/model/report.h"

namespace starctl {

// One run as a report takes it. Its ids are those of its own inventory.
struct JudgedRun {
  RunSummary summary;
  const Inventory& inventory;
  const Scope& scope;
  const RunResult& result;
  std::vector<Asset> assets{};
};

// A plan is corrected between runs, so the parts of an older one are found in the newest by their names. A cable is
// the same only if both of its ends are.
class Renumbering {
 public:
  Renumbering(const Inventory& old, const Inventory& newest);

  // The device and its cables are then found no more.
  void forget(const Inventory& old, DeviceId device);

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

// A waiver mends nothing.
inline Status gravity_of(const Finding& finding) { return finding.waived ? finding.waived->was : finding.status; }

inline bool waits_for_apply(const Finding& finding) {
  return finding.status == Status::skip && finding.cause == ErrorKind::needs_apply;
}

// Where in a plan a finding was made.
struct Whereabouts {
  std::optional<DeviceId> device{};
  std::optional<PortId> port{};
};
Whereabouts whereabouts_of(const Inventory& inventory, const Finding& finding);

}  // namespace starctl
