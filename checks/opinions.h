#pragma once

#include <string>
#include <vector>

#include "checks/link/links_view.h"

namespace starctl::checks {

// What a judge makes of one port or cable.
struct Opinion {
  Status status = Status::error;
  std::string observed;
  std::string expected{};
  std::string remedy{};
  ErrorKind cause = ErrorKind::other;
};

inline Opinion fine(std::string observed) { return {Status::pass, std::move(observed)}; }
inline Opinion moot(std::string why) { return {Status::skip, std::move(why)}; }
inline Opinion waits_for_apply(std::string why) {
  return {.status = Status::skip, .observed = std::move(why), .cause = ErrorKind::needs_apply};
}
inline Opinion untold(const Error& why) { return {Status::error, why.message, "", why.remedy}; }
inline Opinion doubtful(std::string expected, std::string observed, std::string remedy = {}) {
  return {Status::warn, std::move(observed), std::move(expected), std::move(remedy)};
}
inline Opinion bad(std::string expected, std::string observed, std::string remedy = {}) {
  return {Status::fail, std::move(observed), std::move(expected), std::move(remedy)};
}

void report(Opinion opinion, Findings::Subject subject);

// A fabric has hundreds of thousands of ports. Each fault stays one finding; a device's ports that pass, skip or go
// unread alike become one.
class Opinions {
 public:
  template <class View>
  Opinions(const View& cluster, Findings& findings)
      : inventory_(cluster.inventory), findings_(findings), shared_(inventory_.devices().size()) {
    if constexpr (requires { cluster.fabric.in_band; }) fabric_ = &cluster.fabric;
  }
  Opinions(const Opinions&) = delete;
  Opinions& operator=(const Opinions&) = delete;
  ~Opinions();

  void add(PortId port, Opinion opinion);

 private:
  struct Shared {
    Opinion opinion;
    PortId first{};
    std::size_t ports = 0;
    std::vector<std::string> skipped{};
  };

  std::string faceplate_labels(CableId cable) const;

  const Inventory& inventory_;
  const FabricView* fabric_ = nullptr;  // null where only the plan is judged
  Findings& findings_;
  std::vector<std::vector<Shared>> shared_;  // by DeviceId
};

}  // namespace starctl::checks
