#include "devices/switches/port_rises.h"

#include <algorithm>

#include "devices/switches/fabric_survey.h"
#include "evidence/device_facts.h"

namespace starctl {

PortRises port_rises(const Inventory& inventory, const Scope& scope, const ClusterFacts& facts, ReadKind before,
                     ReadKind after) {
  if (std::ranges::none_of(facts.devices, [&](const DeviceFacts& device) { return device.readings.contains(after); }))
    return {};
  const FabricView earlier = view_fabric(inventory, scope, facts, before);
  const FabricView later = view_fabric(inventory, scope, facts, after);
  PortRises rises;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (earlier.at(port) == nullptr || later.at(port) == nullptr) continue;
    for (const auto& [which, counter] : later.at(port)->counters) {
      const Sampled* first = earlier.at(port)->counter(which);
      // A counter that is saturated, or that was reset, shows nothing.
      if (first != nullptr && !first->is_stuck && counter.total >= first->total)
        rises[port][which] = counter.total - first->total;
    }
  }
  return rises;
}

}  // namespace starctl
