#include "reports/page/pictures.h"

#include <algorithm>

#include "reports/merge/judged_run.h"

namespace starctl {

PartHealth::PartHealth(const RunReport& report)
    : devices(report.inventory.devices().size(), Status::skip), cables(report.inventory.cables().size(), Status::skip) {
  const auto mark = [](std::vector<Status>& parts, auto id, Status status) {
    parts[index_of(id)] = worse_of(parts[index_of(id)], status);
  };
  const Inventory& plan = report.inventory;
  std::vector<bool> has_passing_links(devices.size());
  for (const Finding& finding : report.findings) {
    const auto [device, port] = site_of(plan, finding);
    if (port) mark(cables, cable_of(*port), finding.status);
    if (device && (!port || finding.status == Status::pass)) mark(devices, *device, finding.status);
    if (device && !port && finding.status == Status::pass && finding.check == "link.state")
      has_passing_links[index_of(*device)] = true;
  }
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (has_passing_links[index_of(plan.device_at(port))] && has_passing_links[index_of(plan.device_at(peer_of(port)))])
      mark(cables, cable_of(port), Status::pass);
  }
  for (const Gap& gap : report.gaps) {
    if (!gap.was_run) continue;  // page one says so, and it would hide every other result
    for (const DeviceId host : gap.hosts) mark(devices, host, Status::error);
    for (const CableId cable : gap.cables) mark(cables, cable, Status::error);
  }
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    if (plan.owner(port).is_host() || plan.is_uplink(cable_of(port)))
      mark(devices, plan.device_at(port), (*this)[cable_of(port)]);
  }
}

DeviceGroups::DeviceGroups(const Inventory& inventory, std::vector<DeviceId> devices, std::size_t most)
    : inventory_(inventory),
      devices_(std::move(devices)),
      each_(std::max<std::size_t>((devices_.size() + most - 1) / most, 1)),
      groups_(inventory.devices().size()) {
  for (std::size_t i = 0; i < devices_.size(); ++i) groups_[index_of(devices_[i])] = i / each_;
}

std::string DeviceGroups::name(std::size_t group) const {
  const std::string& last = inventory_[devices_[std::min(devices_.size(), (group + 1) * each_) - 1]].name;
  return last == first_name(group) ? last : fmt::format("{} to {}", first_name(group), last);
}

std::vector<DeviceId> devices_in_role(const Inventory& inventory, Role role) {
  std::vector<DeviceId> devices;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    if (inventory.devices()[i].role == role) devices.push_back(id_at<DeviceId>(i));
  }
  return devices;
}

}  // namespace starctl
