#include "inventory/inventory.h"

#include <algorithm>

#include "core/escape.h"
#include "core/text.h"

namespace starctl {
namespace {

template <class Named>
std::vector<std::string> names_in(const std::vector<Named>& items) {
  std::vector<std::string> all;
  all.reserve(items.size());
  for (const Named& item : items) all.push_back(item.name);
  return all;
}

}  // namespace

std::optional<DeviceId> Inventory::add_device(Device device) {
  const auto id = id_at<DeviceId>(devices_.size());
  if (!by_name_.emplace(device.name, id).second) return std::nullopt;
  devices_.push_back(std::move(device));
  ports_.emplace_back();
  return id;
}

PlaneId Inventory::add_plane(Plane plane) {
  planes_.push_back(std::move(plane));
  return id_at<PlaneId>(planes_.size() - 1);
}

CableId Inventory::add_cable(Cable cable) {
  const auto id = id_at<CableId>(cables_.size());
  cables_.push_back(std::move(cable));
  for (const PortId end : ends_of(id)) ports_[index_of(owners_.emplace_back((*this)[end].device))].push_back(end);
  return id;
}

std::optional<DeviceId> Inventory::find_device(const std::string& wanted) const {
  const auto found = by_name_.find(wanted);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<PlaneId> Inventory::find_plane(std::string_view wanted) const {
  const auto found = std::ranges::find(planes_, wanted, &Plane::name);
  return found == planes_.end() ? std::nullopt : std::optional(id_at<PlaneId>(found - planes_.begin()));
}

std::optional<PortId> Inventory::find_port(DeviceId device, std::string_view wanted) const {
  for (const PortId port : ports_of(device)) {
    if ((*this)[port].name == wanted) return port;
  }
  return std::nullopt;
}

std::vector<std::string> Inventory::device_names() const { return names_in(devices_); }
std::vector<std::string> Inventory::names_of(const std::vector<DeviceId>& ids) const {
  std::vector<std::string> found;
  found.reserve(ids.size());
  for (const DeviceId id : ids) found.push_back((*this)[id].name);
  return found;
}

std::vector<std::string> Inventory::plane_names() const { return names_in(planes_); }

std::optional<Speed> Inventory::planned_speed(CableId id) const {
  const Cable& cable = (*this)[id];
  return cable.speed ? cable.speed : (*this)[cable.plane].speed;
}

bool Inventory::has_planned_session(CableId id) const {
  const Cable& cable = (*this)[id];
  const Plane& plane = (*this)[cable.plane];
  const auto& [a, b] = cable.ends;
  return is_uplink(id) && plane.transport != Transport::infiniband &&
         ((a.address && b.address) || plane.bgp == Peering::unnumbered);
}

bool Inventory::touches_planned_device(CableId id) const {
  return owner(ends_of(id)[0]).is_planned() || owner(ends_of(id)[1]).is_planned();
}

std::string Inventory::target_of(PortId id) const {
  return fmt::format("{}:{}", percent_encode(owner(id).name), percent_encode((*this)[id].name));
}

std::string Inventory::describe(CableId id) const {
  return fmt::format("{} <-> {}", target_of(ends_of(id)[0]), target_of(ends_of(id)[1]));
}

Result<PortId> find_target_port(const Inventory& inventory, std::string_view target) {
  const auto colon = target.find(':');
  if (colon == std::string_view::npos) return Error{fmt::format("'{}' is not of the form DEVICE:PORT", target)};
  const std::string name = percent_decode(target.substr(0, colon));
  const std::string port_name = percent_decode(target.substr(colon + 1));
  const auto device = inventory.find_device(name);
  if (!device)
    return Error{fmt::format("there is no device '{}'{}", name, did_you_mean(name, inventory.device_names()))};
  if (const auto port = inventory.find_port(*device, port_name)) return *port;
  std::vector<std::string> cabled;
  for (const PortId port : inventory.ports_of(*device)) cabled.push_back(inventory[port].name);
  return Error{fmt::format("{} has no cable at '{}'{}", name, port_name, did_you_mean(port_name, cabled))};
}

std::string Inventory::place_of(CableId id) const {
  return fmt::format("{}:{}", (*this)[(*this)[id].plane].sheet, (*this)[id].line);
}

CableJob Inventory::job_of(CableId id) const {
  auto [lower, upper] = ends_of(id);
  if (owner(upper).role < owner(lower).role) std::swap(lower, upper);
  return {(*this)[id].plane, owner(lower).role, owner(upper).role,
          owner(lower).is_host() ? std::string_view((*this)[lower].name) : ""};
}

}  // namespace starctl
