#include "evidence/port_name.h"

namespace starctl {

PortName name_port(const Inventory& inventory, PortId port) {
  return {inventory.owner(port).name, inventory[port].name};
}

std::vector<PortName> name_ports(const Inventory& inventory, const std::vector<PortId>& ports) {
  std::vector<PortName> names;
  names.reserve(ports.size());
  for (const PortId port : ports) names.push_back(name_port(inventory, port));
  return names;
}

std::optional<PortId> find_named_port(const Inventory& inventory, const PortName& name) {
  const auto device = inventory.find_device(name.device);
  return device ? inventory.find_port(*device, name.port) : std::nullopt;
}

std::optional<std::vector<PortId>> find_named_ports(const Inventory& inventory, const std::vector<PortName>& names) {
  std::vector<PortId> ports;
  for (const PortName& name : names) {
    const auto port = find_named_port(inventory, name);
    if (!port) return std::nullopt;
    ports.push_back(*port);
  }
  return ports;
}

}  // namespace starctl
