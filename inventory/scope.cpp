#include "inventory/scope.h"

#include <algorithm>
#include <set>

#include "core/host_set.h"
#include "core/text.h"
#include "inventory/topology.h"

namespace starctl {
namespace {

Result<std::vector<DeviceId>> named_devices(const Inventory& inventory, const std::string& pattern) {
  std::vector<DeviceId> devices;
  if (pattern.empty()) {
    for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
      if (inventory.devices()[i].is_host()) devices.push_back(id_at<DeviceId>(i));
    }
    return devices;
  }
  const auto names = expand_host_set(pattern);
  if (!names) return Error{"--hosts: " + names.error().message};
  std::vector<std::string> unknown;
  for (const auto& name : *names) {
    const auto device = inventory.find_device(name);
    if (device) devices.push_back(*device);
    if (!device) unknown.push_back(name);
  }
  if (unknown.empty()) return devices;
  return Error{fmt::format("--hosts: the inventory has no {}{}", fold_host_set(unknown),
                           did_you_mean(unknown.front(), inventory.device_names()))};
}

// Returns the selected hosts' own cables, and the inter-switch links on shortest paths between those hosts.
std::vector<bool> cables_serving(const Inventory& inventory, const std::vector<DeviceId>& hosts) {
  std::vector<bool> serving(inventory.cables().size());
  std::vector<std::vector<PortId>> endpoints(inventory.planes().size());
  for (const DeviceId host : hosts) {
    for (const PortId port : inventory.ports_of(host)) {
      serving[index_of(cable_of(port))] = true;
      endpoints[index_of(inventory[cable_of(port)].plane)].push_back(port);
    }
  }
  for (std::size_t plane = 0; plane < endpoints.size(); ++plane) {
    const Topology topology(inventory, id_at<PlaneId>(plane));
    const auto between = topology.cables_between(topology.leaves_of(endpoints[plane]));
    for (std::size_t i = 0; i < serving.size(); ++i) serving[i] = serving[i] || between[i];
  }
  return serving;
}

}  // namespace

Result<std::vector<DeviceId>> select_devices(const Inventory& inventory, const Selection& selection) {
  auto devices = named_devices(inventory, selection.hosts);
  if (!devices || selection.racks.empty()) return devices;
  const auto racks = expand_host_set(selection.racks);
  if (!racks) return Error{"--racks: " + racks.error().message};
  std::set<std::string> known;
  for (const Device& device : inventory.devices()) known.insert(device.rack);
  for (const auto& rack : *racks) {
    if (known.contains(rack)) continue;
    return Error{
        fmt::format("--racks: no device is in rack '{}'{}", rack, did_you_mean(rack, {known.begin(), known.end()}))};
  }
  const std::set<std::string> wanted(racks->begin(), racks->end());
  std::erase_if(*devices, [&](DeviceId id) { return !wanted.contains(inventory[id].rack); });
  if (devices->empty()) return Error{"none of those hosts is in those racks"};
  return devices;
}

Result<Scope> Scope::of(const Inventory& inventory, const Selection& selection) {
  const auto chosen = select_devices(inventory, selection);
  if (!chosen) return chosen.error();
  Scope scope;
  scope.planes_.assign(inventory.planes().size(), selection.plane.empty());
  if (!selection.plane.empty()) {
    const auto plane = inventory.find_plane(selection.plane);
    if (!plane)
      return Error{fmt::format("--plane: there is no plane '{}'{}", selection.plane,
                               did_you_mean(selection.plane, inventory.plane_names()))};
    scope.planes_[index_of(*plane)] = true;
  }
  scope.devices_.resize(inventory.devices().size());
  for (const DeviceId id : *chosen) {
    if (!inventory[id].is_host()) return Error{fmt::format("--hosts: {} is a switch", inventory[id].name)};
    scope.devices_[index_of(id)] = true;
  }

  const bool all_hosts = selection.hosts.empty() && selection.racks.empty();
  scope.cables_ = all_hosts ? std::vector<bool>(inventory.cables().size(), true) : cables_serving(inventory, *chosen);
  for (std::size_t i = 0; i < scope.cables_.size(); ++i) {
    scope.cables_[i] = scope.cables_[i] && scope.has(inventory.cables()[i].plane);
  }
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const auto id = id_at<DeviceId>(i);
    const auto ports = inventory.ports_of(id);
    if (!inventory[id].is_host()) {
      scope.devices_[i] = (all_hosts && selection.plane.empty()) ||
                          std::ranges::any_of(ports, [&](PortId port) { return scope.has(cable_of(port)); });
    }
    if (scope.devices_[i]) (inventory[id].is_host() ? scope.hosts_ : scope.switches_).push_back(id);
  }
  return scope;
}

}  // namespace starctl
