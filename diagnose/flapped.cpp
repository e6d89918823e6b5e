#include "diagnose/flapped.h"

#include <algorithm>

#include "checks/catalogue.h"

namespace starctl {

std::vector<SuspectedPart> flapped_cables(const Inventory& inventory, const FabricView& view) {
  constexpr std::uint64_t kChangesPerFlap = 2;  // down, and up again
  const auto changes_at = [&](PortId port) {
    const Sampled* flaps = view.at(port) != nullptr ? view.at(port)->counter(LinkCounter::flaps) : nullptr;
    return flaps != nullptr ? std::optional(flaps->total) : std::nullopt;
  };
  // A port is compared with the median of its device, whose ports have the same uptime and count in the same way.
  std::map<CableId, std::pair<std::uint64_t, PortId>> excess;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    std::multimap<std::uint64_t, PortId> ports;
    for (const PortId port : inventory.ports_of(id_at<DeviceId>(i))) {
      if (const auto changes = changes_at(port)) ports.emplace(*changes, port);
    }
    const std::uint64_t usual = ports.empty() ? 0 : std::next(ports.begin(), (std::ssize(ports) - 1) / 2)->first;
    for (auto each = ports.lower_bound(usual + kChangesPerFlap); each != ports.end(); ++each)
      excess[cable_of(each->second)] = std::max(excess[cable_of(each->second)], {each->first - usual, each->second});
  }
  std::vector<SuspectedPart> flapped;
  for (const auto& [cable, most] : excess) {
    const auto [more, port] = most;
    if (!view.is_up(cable)) continue;
    Culprit culprit = culprit_for(inventory, cable, more >= 3 * kChangesPerFlap ? kOftenFlapped : kOnceFlapped);
    culprit.evidence = {fmt::format(
        "{} has changed state {} times more than that device's other ports. The counter does not show when.",
        inventory.target_of(port), more)};
    flapped.push_back({culprit, VerdictClass::network, "has flapped, and is up now",
                       std::string(find_check("link.flaps")->spec.remedy), "", cable});
  }
  std::ranges::stable_sort(flapped, std::greater(), [](const auto& each) { return each.culprit.confidence; });
  return flapped;
}

}  // namespace starctl
