#include "tests/lab/overlay.h"

#include <algorithm>

#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/fabric_style.h"

namespace starctl::lab {
namespace {

constexpr std::uint32_t kOverlayBase = 0xC612A000;  // 198.18.160.0/20

bool has_hosts(const Inventory& inventory, DeviceId node) {
  const auto ports = live_ports(inventory, node);
  return !inventory[node].is_host() &&
         std::any_of(ports.begin(), ports.end(), [&](PortId port) { return inventory.owner(peer_of(port)).is_host(); });
}

std::string overlay_address(DeviceId node) {
  return to_string(Ipv4{kOverlayBase + 1 + static_cast<std::uint32_t>(index_of(node))});
}

}  // namespace

bool is_tunnel_end(const Inventory& inventory, DeviceId node) {
  return fabric_has(FabricOption::evpn) && has_hosts(inventory, node);
}

// Linux caches one underlay path for all packets of traffic class 0, so the tunnel inherits the jobs' class.
std::string overlay_script(const Inventory& inventory, DeviceId node) {
  const Mtu mtu = inventory.plane_of(live_ports(inventory, node).front()).mtu.value_or(1500);
  std::string batch = fmt::format(
      "link add name overlay mtu {} type bridge\nlink add name vxlan100 mtu {} master overlay type vxlan id 100 "
      "dstport 4789 nolearning tos inherit local {}\nlink set dev vxlan100 type bridge_slave learning off\naddress add "
      "{}/20 dev overlay\nlink set dev vxlan100 up\nlink set dev overlay up\n",
      mtu, mtu, to_string(loopback_address(node)), overlay_address(node));
  for (const DeviceId other : nodes_of(inventory)) {
    for (const PortId port :
         other != node && has_hosts(inventory, other) ? live_ports(inventory, other) : std::vector<PortId>()) {
      if (inventory.owner(peer_of(port)).is_host())
        batch += fmt::format("route add {} via {} dev overlay metric 20\n", fabric_network_of(cable_of(port)),
                             overlay_address(other));
    }
  }
  return piped(batch, "ip -batch -");
}

}  // namespace starctl::lab
