#include "diagnose/job_hosts.h"

#include <algorithm>

#include "core/host_set.h"
#include "evidence/device_facts.h"

namespace starctl {

HostAliases aliases_in(const Inventory& inventory, const ClusterFacts* facts) {
  HostAliases aliases;
  std::set<std::string> shared;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const Device& host = inventory.devices()[i];
    if (!host.is_host()) continue;
    const auto add = [&](const std::string& name) {
      if (!name.empty() && aliases.try_emplace(name, host.name).first->second != host.name) shared.insert(name);
    };
    add(host.name);
    add(host.address);
    if (!is_an_address(host.name)) add(host.name.substr(0, host.name.find('.')));
    for (const PortId port : inventory.ports_of(id_at<DeviceId>(i)))
      add(inventory[port].address ? to_string(inventory[port].address->ip) : "");
    if (facts == nullptr) continue;
    for (const Interface& interface : facts->devices[i].interfaces.or_empty()) {
      for (const InterfaceAddress& address : interface.addresses) add(to_string(address.ip));
    }
  }
  for (const auto& name : shared) aliases.erase(name);
  return aliases;
}

std::vector<std::string> planned_hosts_of(const Inventory& inventory, const JobReading& job) {
  std::vector<std::string> names;
  std::ranges::copy_if(job.hosts, std::back_inserter(names), [&](const std::string& name) {
    const auto device = inventory.find_device(name);
    return device && inventory[*device].is_host();
  });
  return job.knows_all_hosts && names.size() == job.hosts.size() ? names : std::vector<std::string>();
}

std::string hosts_to_examine(const Inventory& inventory, const JobReading& job, std::size_t extra_hosts) {
  auto names = planned_hosts_of(inventory, job);
  std::set<DeviceId> leaves;
  for (const auto& name : names) {
    for (const PortId port : inventory.ports_of(*inventory.find_device(name)))
      leaves.insert(inventory.device_at(peer_of(port)));
  }
  std::vector<std::string> near;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < inventory.devices().size(); ++i) {
    const Device& host = inventory.devices()[i];
    const auto ports = inventory.ports_of(id_at<DeviceId>(i));
    const bool is_near =
        std::ranges::any_of(ports, [&](PortId port) { return leaves.contains(inventory.device_at(peer_of(port))); });
    if (host.is_host() && host.has_login() && !job.hosts.contains(host.name))
      (is_near ? near : others).push_back(host.name);
  }
  if (names.empty() || near.size() + others.size() <= extra_hosts) return "";
  near.insert(near.end(), others.begin(), others.end());
  names.insert(names.end(), near.begin(), near.begin() + static_cast<std::ptrdiff_t>(extra_hosts));
  return fold_host_set(names);
}

}  // namespace starctl
