#include "devices/isolation.h"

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
    return inventory.is_trunk(*cable) ? PartKind::link : PartKind::nic;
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

std::set<CableId> isolated_cables(const Inventory& inventory, const std::vector<Isolation>& history) {
  std::set<CableId> cables;
  for (const Isolation& each : history) {
    const auto part = each.is_open() ? find_part(inventory, each.target) : Error{};
    for (const CableId cable : part ? cables_lost_with(inventory, *part) : std::vector<CableId>()) cables.insert(cable);
  }
  return cables;
}

}  // namespace starctl
