#pragma once

#include <string>
#include <vector>

#include "checks/link/links_view.h"

namespace starctl::checks {

// The result of one check on one port or cable.
struct PortResult {
  Status status = Status::error;
  std::string observed;
  std::string expected{};
  std::string remedy{};
  ErrorKind cause = ErrorKind::other;
};

inline PortResult passed(std::string observed) { return {Status::pass, std::move(observed)}; }
inline PortResult skipped(std::string why) { return {Status::skip, std::move(why)}; }
inline PortResult waits_for_apply(std::string why) {
  return {.status = Status::skip, .observed = std::move(why), .cause = ErrorKind::needs_apply};
}
inline PortResult undetermined(const Error& why) { return {Status::error, why.message, "", why.remedy}; }
inline PortResult warned(std::string expected, std::string observed, std::string remedy = {}) {
  return {Status::warn, std::move(observed), std::move(expected), std::move(remedy)};
}
inline PortResult failed(std::string expected, std::string observed, std::string remedy = {}) {
  return {Status::fail, std::move(observed), std::move(expected), std::move(remedy)};
}

void report(PortResult result, Findings::Subject subject);

// Collects the results of one check on many ports. A fabric has hundreds of thousands of ports, so a device's ports
// with the same pass, skip or error become one finding. Each warning or failure stays a finding of its own.
class PortResults {
 public:
  template <class View>
  PortResults(const View& cluster, Findings& findings)
      : inventory_(cluster.inventory), findings_(findings), shared_(inventory_.devices().size()) {
    if constexpr (requires { cluster.fabric.in_band; }) fabric_ = &cluster.fabric;
  }
  PortResults(const PortResults&) = delete;
  PortResults& operator=(const PortResults&) = delete;
  ~PortResults();

  void add(PortId port, PortResult result);

 private:
  struct Shared {
    PortResult result;
    PortId first{};
    std::size_t ports = 0;
    std::vector<std::string> skipped_ports{};
  };

  std::string faceplate_labels(CableId cable) const;

  const Inventory& inventory_;
  const FabricView* fabric_ = nullptr;  // null where only the plan is judged
  Findings& findings_;
  std::vector<std::vector<Shared>> shared_;  // by DeviceId
};

}  // namespace starctl::checks
