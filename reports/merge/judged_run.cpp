#include "reports/merge/judged_run.h"

namespace starctl {

IdMap::IdMap(const Inventory& old, const Inventory& newest) : ports_(old.port_count()) {
  for (const Device& device : old.devices()) devices_.push_back(newest.find_device(device.name));
  for (std::size_t i = 0; i < old.cables().size(); ++i) {
    const auto [a, b] = ends_of(id_at<CableId>(i));
    const auto device = (*this)(old.device_at(a));
    const auto port = device ? newest.find_port(*device, old[a].name) : std::nullopt;
    if (!port || newest.device_at(peer_of(*port)) != (*this)(old.device_at(b)) ||
        newest[peer_of(*port)].name != old[b].name)
      continue;
    ports_[index_of(a)] = *port;
    ports_[index_of(b)] = peer_of(*port);
  }
}

void IdMap::forget(const Inventory& old, DeviceId device) {
  devices_[index_of(device)].reset();
  for (const PortId port : old.ports_of(device)) forget(cable_of(port));
}

void IdMap::forget(CableId old) {
  for (const PortId end : ends_of(old)) ports_[index_of(end)].reset();
}

FindingSite site_of(const Inventory& inventory, const Finding& finding) {
  const auto device = inventory.find_device(finding.device);
  return {device,
          device && !finding.peer_device.empty() ? inventory.find_port(*device, finding.component) : std::nullopt};
}

}  // namespace starctl
