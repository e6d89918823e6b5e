#include "inventory/assign/used_networks.h"

#include <algorithm>

namespace starctl {

UsedNetworks::UsedNetworks(const Inventory& plan) {
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    if (const auto& address = plan[id_at<PortId>(i)].address) add(*address);
  }
  for (const Device& device : plan.devices()) {
    if (device.loopback) add({*device.loopback});
  }
}

void UsedNetworks::add(const InterfaceAddress& address) {
  networks_.insert(network_of(address));
  prefixes_.insert(address.prefix);
}

bool UsedNetworks::overlaps(const InterfaceAddress& network) const {
  const auto next = networks_.lower_bound({network.ip, 0});
  return (next != networks_.end() && network.contains(next->ip)) ||
         std::ranges::any_of(prefixes_, [&](std::uint8_t prefix) {
           return prefix < network.prefix && networks_.contains(network_of({network.ip, prefix}));
         });
}

bool UsedNetworks::contains(const IpAddress& address) const {
  return overlaps({address, static_cast<std::uint8_t>(address.is_ipv6() ? 128 : 32)});
}

}  // namespace starctl
