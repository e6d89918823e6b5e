#pragma once

#include "probes/prober.h"

namespace starctl {

// A switch answers traces from its CPU, through a policer (CoPP) that other protocols share. SONiC allows 600 packets a
// second. This class keeps the traces of all hosts together below that rate at each switch.
class TracePacer {
 public:
  explicit TracePacer(const Inventory& inventory);

  // The time over which to spread the starts of these traces.
  Millis spread_for(const std::vector<Prober::Flow>& flows, Clock::time_point now);

 private:
  // A leaf, or a plane's tier above the leaves. The switches of a tier are assumed to share the queries evenly.
  using Asked = std::variant<DeviceId, std::pair<PlaneId, Role>>;

  const Inventory& inventory_;
  std::map<std::pair<PlaneId, Role>, std::set<DeviceId>> tiers_;
  std::map<Asked, Clock::time_point> caught_up_at_;
};

}  // namespace starctl
