#include "probes/planning/job.h"

#include <algorithm>
#include <set>

#include "core/text.h"

namespace starctl::planner {
namespace {

Result<PlaneId> plane_for(const Inventory& inventory, const std::string& name, const std::vector<DeviceId>& hosts) {
  if (const auto named = inventory.find_plane(name)) return *named;
  if (!name.empty())
    return Error{fmt::format("--plane: there is no plane '{}'{}", name, did_you_mean(name, inventory.plane_names()))};
  if (inventory.cables().empty()) return Error{"the inventory has no cables"};
  std::vector<std::pair<bool, std::size_t>> merits(inventory.planes().size());
  for (const DeviceId host : hosts) {
    for (const PortId port : inventory.ports_of(host)) {
      auto& merit = merits[index_of(inventory[cable_of(port)].plane)];
      merit = {inventory.plane_of(port).transport != Transport::ethernet, merit.second + 1};
    }
  }
  return id_at<PlaneId>(std::ranges::max_element(merits) - merits.begin());
}

// This includes hosts that were drained because their cable or their leaf was isolated.
std::set<DeviceId> isolated_hosts(const Inventory& inventory, const std::vector<Isolation>& history) {
  std::set<DeviceId> hosts;
  for (const Isolation& each : history) {
    if (!each.is_open()) continue;
    if (const auto part = find_part(inventory, each.target); part && each.kind == PartKind::host) {
      if (const auto* host = std::get_if<DeviceId>(&*part)) hosts.insert(*host);
    }
    for (const DeviceAction& action : each.actions) {
      const auto host = action.drains_a_host() ? inventory.find_device(action.subject) : std::nullopt;
      if (host) hosts.insert(*host);
    }
  }
  return hosts;
}

// The members of a bond count as one rail.
std::size_t rails_in(const Inventory& inventory, const Device& host, const std::vector<PortId>& ports) {
  std::set<std::string_view> rails;
  for (const PortId port : ports) {
    const std::string& name = inventory[port].name;
    const auto bond = std::ranges::find_if(
        host.bonds, [&](const auto& each) { return std::ranges::find(each.second, name) != each.second.end(); });
    rails.insert(bond == host.bonds.end() ? name : bond->first);
  }
  return rails.size();
}

// Leaves out hosts that have lost more rails than others. If all have lost the same number, all stay.
void leave_out_hosts_missing_rails(const Inventory& inventory, Job& job) {
  const Job whole{job.plane};
  const auto lost = [&](DeviceId host) {
    return rails_in(inventory, inventory[host], whole.ports_of(inventory, host)) -
           rails_in(inventory, inventory[host], job.ports_of(inventory, host));
  };
  std::size_t least = SIZE_MAX;
  for (const DeviceId host : job.hosts) least = std::min(least, lost(host));
  std::erase_if(job.hosts, [&](DeviceId host) {
    if (lost(host) == least) return false;
    job.left_out.push_back({host, Absence::lost_rail});
    return true;
  });
}

std::optional<Absence> absence_of(const Inventory& inventory, const Job& job, const std::set<DeviceId>& isolated,
                                  DeviceId host) {
  if (isolated.contains(host)) return Absence::isolated;
  if (inventory[host].is_planned()) return Absence::planned;
  if (!inventory[host].has_login()) return Absence::no_login;
  if (!job.ports_of(inventory, host).empty()) return std::nullopt;
  return Job{job.plane}.ports_of(inventory, host).empty() ? Absence::not_cabled : Absence::lost_rail;
}

}  // namespace

bool Job::can_use(const Inventory& inventory, CableId cable) const {
  return inventory[cable].plane == plane && !inventory.touches_planned_device(cable) &&
         !std::ranges::binary_search(isolated_cables, cable);
}

std::vector<PortId> Job::ports_of(const Inventory& inventory, DeviceId host) const {
  std::vector<PortId> ports;
  for (const PortId port : inventory.ports_of(host)) {
    if (can_use(inventory, cable_of(port))) ports.push_back(port);
  }
  std::sort(ports.begin(), ports.end(),
            [&](PortId a, PortId b) { return natural_less(inventory[a].name, inventory[b].name); });
  return ports;
}

Result<Job> choose_job(const Inventory& inventory, const Selection& selection, const std::vector<Isolation>& history,
                       LostRails lost_rails) {
  const auto chosen = select_devices(inventory, selection);
  const auto plane = chosen ? plane_for(inventory, selection.plane, *chosen) : chosen.error();
  if (!plane) return plane.error();
  const auto cables = isolated_cables(inventory, history);
  const auto isolated = isolated_hosts(inventory, history);
  Job job{*plane, {}, {cables.begin(), cables.end()}};
  for (const DeviceId host : *chosen) {
    if (!inventory[host].is_host()) return Error{fmt::format("--hosts: {} is a switch", inventory[host].name)};
    if (const auto why = absence_of(inventory, job, isolated, host)) {
      job.left_out.push_back({host, *why});
    } else {
      job.hosts.push_back(host);
    }
  }
  if (lost_rails == LostRails::leave_out && !cables.empty()) leave_out_hosts_missing_rails(inventory, job);
  if (job.hosts.empty())
    return Error{fmt::format("none of those hosts is in service and cabled to the plane '{}'", inventory[*plane].name)};
  return job;
}

}  // namespace starctl::planner
