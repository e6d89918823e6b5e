#pragma once

#include "configure/subject.h"

namespace starctl::configure {

// What the plane and the profile state of a RoCE port's queues, held against `now`. They have no commands yet.
struct QueueWants {
  Dscp dscp = Plane::kUsualDscp;
  std::uint64_t priority = Plane::kUsualPriority;
  Priorities paused{};  // as `pfc` would leave them
  std::optional<Setting> map{};
  std::optional<Setting> pfc{};
  std::optional<Setting> ecn{};  // these two are of switches
  std::optional<Setting> watchdog{};

  std::vector<Setting> all() const;
};
QueueWants queue_wants_of(const Subject& subject, const ManagedPort& port, const PortQos& now);

std::string priority_list(const Priorities& priorities);

// Hosts and Linux switches.
std::string linux_queue_steps(const Subject& subject);
void add_linux_queues(const Subject& subject, DevicePlan& plan);

}  // namespace starctl::configure
