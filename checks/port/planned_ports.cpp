#include "checks/port/planned_ports.h"

#include "evidence/device_facts.h"

namespace starctl::checks {

std::vector<PlannedPort> planned_ports(const Cluster& cluster, Findings& findings) {
  std::vector<PlannedPort> ports;
  for (const auto* devices : {&cluster.hosts, &cluster.switches}) {
    for (const DeviceId device : *devices) {
      std::vector<PortId> own;
      for (const PortId port : cluster.inventory.ports_of(device)) {
        if (cluster.scope.has(cable_of(port))) own.push_back(port);
      }
      if (own.empty()) findings.on(device).skip("no port is planned");
      if (own.empty() || !findings.has(device, cluster.facts[device].interfaces)) continue;
      for (const PortId port : own) {
        if (cluster.inventory.touches_planned_device(cable_of(port))) {
          findings.on(port).skip("the device at the other end is only planned");
        } else {
          ports.push_back({port, find_interface(cluster.inventory, port, cluster.facts[device])});
        }
      }
    }
  }
  return ports;
}

}  // namespace starctl::checks
