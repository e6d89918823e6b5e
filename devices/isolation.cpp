#include "devices/isolation.h"

#include <algorithm>
#include <ctime>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {

std::string to_string(WallTime time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &parts))};
}

Result<Part> find_part(const Inventory& inventory, std::string_view target) {
  if (contains(target, ":")) {
    const auto port = find_target_port(inventory, target);
    if (!port) return port.error();
    return Part(cable_of(*port));
  }
  const std::string name = percent_decode(target);
  if (const auto device = inventory.find_device(name)) return Part(*device);
  return Error{fmt::format("there is no device '{}'{}", name, did_you_mean(name, inventory.device_names()))};
}

PartKind kind_of(const Inventory& inventory, const Part& part) {
  if (const auto* cable = std::get_if<CableId>(&part))
    return inventory.is_uplink(*cable) ? PartKind::link : PartKind::nic;
  return inventory[std::get<DeviceId>(part)].is_host() ? PartKind::host : PartKind::network_switch;
}

std::vector<CableId> cables_lost_with(const Inventory& inventory, const Part& part) {
  if (const auto* cable = std::get_if<CableId>(&part)) return {*cable};
  std::vector<CableId> cables;
  for (const PortId port : inventory.ports_of(std::get<DeviceId>(part))) {
    if (!inventory.owner(port).is_host() && !inventory.touches_planned_device(cable_of(port)))
      cables.push_back(cable_of(port));
  }
  return cables;
}

std::vector<Part> isolated_parts(const Inventory& inventory, const std::vector<Isolation>& history) {
  std::vector<Part> parts;
  for (const Isolation& each : history) {
    if (!each.is_open()) continue;
    if (const auto part = find_part(inventory, each.target)) parts.push_back(*part);
  }
  return parts;
}

std::set<CableId> isolated_cables(const Inventory& inventory, const std::vector<Isolation>& history) {
  std::set<CableId> cables;
  for (const Part& part : isolated_parts(inventory, history))
    std::ranges::copy(cables_lost_with(inventory, part), std::inserter(cables, cables.end()));
  return cables;
}

}  // namespace starctl
