#pragma once

#include <string>

#include "inventory/inventory.h"

namespace starctl {

struct PortName {
  std::string device;
  std::string port;

  static void fields(auto& self, auto&& field) {
    field("device", self.device);
    field("port", self.port);
  }
};

PortName name_port(const Inventory& inventory, PortId port);
std::vector<PortName> name_ports(const Inventory& inventory, const std::vector<PortId>& ports);
std::optional<PortId> find_named_port(const Inventory& inventory, const PortName& name);
std::optional<std::vector<PortId>> find_named_ports(const Inventory& inventory, const std::vector<PortName>& names);

}  // namespace starctl
