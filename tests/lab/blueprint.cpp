#include "tests/lab/blueprint.h"

#include <set>

#include "core/escape.h"
#include "core/text.h"
#include "inventory/loader.h"
#include "inventory/spelling.h"
#include "inventory/writer.h"
#include "tests/lab/bmcs.h"

namespace starctl {

namespace embedded {
std::string_view default_cluster();
std::string_view default_cables();
}  // namespace embedded

namespace lab {
namespace {

constexpr std::uint32_t kManagementBase = 0xC6120000;  // 198.18.0.0
constexpr std::uint32_t kSwitchLoopbackBase = 0xC6128000;
constexpr std::uint32_t kFabricBase = 0xC6130000;
constexpr std::uint32_t kLoopbackHostBase = 0x7F010000;
constexpr Asn kFirstPrivateAs = 4'200'000'000;
constexpr std::size_t kMostDevices = 1000;  // a bridge has 1,023 ports
constexpr std::size_t kMostCables = 32768;
constexpr Speed kVethSpeed{10'000};
constexpr const char* kLoopbackName = "loopback";

bool is_interface_name(const std::string& name) {
  return is_shell_safe(name) && name.size() <= 15 && std::isalpha(name.front()) != 0 &&
         name.find_first_of("/:%@,+") == std::string::npos && name != "lo" && name != kManagementPort;
}

std::uint32_t number_of(DeviceId device) { return static_cast<std::uint32_t>(index_of(device)); }

Device device_as_built(const Inventory& plan, DeviceId id, const LabOptions& options) {
  const Device& wanted = plan[id];
  const auto ports = powered_ports(plan, id);
  const bool in_simulator = !wanted.is_host() && !ports.empty() && is_simulated(plan, ports.front());
  const bool keeps_os = wanted.os == Os::none || wanted.os == Os::sonic || in_simulator;
  Device device{wanted.name, wanted.role, keeps_os ? wanted.os : Os::linux, wanted.state};
  device.prbs = wanted.prbs;
  if (in_simulator) device.guid = wanted.guid;
  device.rack = wanted.rack;
  if (!options.guest_etc.empty()) device.bonds = wanted.bonds;
  if (options.blank && !device.is_host() && device.has_login()) {
    device.asn = asn_of(id);
    device.loopback = loopback_address(id);
  }
  if (device.is_host() && !options.guests) device.profile = kLabProfile;
  if (device.is_host() && options.bmcs) assign_bmc(device, id);
  // The lab's SSH configuration could not match such a name.
  if (!is_shell_safe(device.name) || contains(device.name, ",")) device.address = to_string(management_address({}, id));
  for (const PortId port : plan.ports_of(id)) {
    const std::string& local = wanted.local_name(plan[port].name);
    const auto place = std::find(ports.begin(), ports.end(), port) - ports.begin();
    std::string name = is_interface_name(local) ? local : fmt::format("port{}", index_of(port));
    if (in_simulator) name = parse_number<std::uint8_t>(port_key(local)) ? local : fmt::to_string(place + 1);
    if (wanted.is_host() && is_simulated(plan, port)) name = wanted.has_login() ? fmt::format("mlx5_{}", place) : local;
    if (name != plan[port].name) device.port_map[plan[port].name] = name;
  }
  return device;
}

}  // namespace

Result<Inventory> default_inventory() {
  return load_inventory(kClusterFile, [](const std::string& path) -> Result<std::string> {
    return std::string(path == kClusterFile ? embedded::default_cluster() : embedded::default_cables());
  });
}

Result<Inventory> as_built(const Inventory& plan, const LabOptions& options) {
  if (nodes_of(plan).size() > kMostDevices || plan.cables().size() > kMostCables) {
    return Error{
        fmt::format("a lab holds at most {} and {}", counted(kMostDevices, "device"), counted(kMostCables, "cable"))};
  }
  Inventory built;
  built.name = plan.name == kLoopbackName ? "lab" : plan.name;
  for (std::size_t i = 0; i < plan.devices().size(); ++i) {
    built.add_device(device_as_built(plan, id_at<DeviceId>(i), options));
  }
  std::set<PlaneId> simulated;
  for (std::size_t i = 0; i < plan.port_count(); ++i) {
    if (is_simulated(plan, id_at<PortId>(i))) simulated.insert(plan.cables()[i / 2].plane);
  }
  for (const Plane& plane : plan.planes()) {
    Plane kept{.name = plane.name, .transport = Transport::infiniband, .qos = plane.qos, .scan_from = plane.scan_from};
    if (!simulated.contains(id_at<PlaneId>(built.planes().size())))
      kept = {plane.name, plane.transport == Transport::ethernet ? Transport::ethernet : Transport::roce,
              kVethSpeed, plane.mtu,
              {},         "",
              plane.qos};
    kept.dscp = plane.dscp;
    if (options.blank && kept.transport == Transport::roce) kept.qos = plane.qos.value_or(Qos::lossless);
    if (options.blank && kept.transport != Transport::infiniband) kept.fec = plane.fec.value_or(Fec::rs);
    if (kept.transport == Transport::infiniband) kept.routing = plane.routing;
    built.add_plane(std::move(kept));
  }
  for (std::size_t i = 0; i < plan.cables().size(); ++i) {
    Cable cable = plan.cables()[i];
    cable.speed.reset();
    for (const PortId end : ends_of(id_at<CableId>(i))) {
      // starctl reads the others from the devices.
      cable.ends.at(index_of(end) % 2).address =
          (options.blank || plan.owner(end).os == Os::none) && !is_simulated(plan, end) ? std::optional(address_of(end))
                                                                                        : std::nullopt;
    }
    built.add_cable(cable);
  }
  return built;
}

Inventory loopback_inventory(std::size_t hosts) {
  Inventory inventory;
  inventory.name = kLoopbackName;
  const std::size_t width = fmt::to_string(hosts).size();
  for (std::size_t i = 1; i <= hosts; ++i)
    inventory.add_device({.name = fmt::format("node{}{}", std::string(width - fmt::to_string(i).size(), '0'), i),
                          .profile = kLabProfile});
  return inventory;
}

bool starts_blank(const Inventory& inventory, DeviceId device) {
  const auto ports = live_ports(inventory, device);
  return inventory[device].has_login() && !ports.empty() && inventory[ports.front()].address;
}

Asn asn_of(DeviceId device) { return kFirstPrivateAs + number_of(device); }

bool is_loopback(const Inventory& inventory) { return inventory.name == kLoopbackName; }

std::vector<DeviceId> nodes_of(const Inventory& inventory) {
  std::vector<DeviceId> nodes;
  for (std::size_t i = 0; i < (is_loopback(inventory) ? 1 : inventory.devices().size()); ++i) {
    if (has_node(inventory, id_at<DeviceId>(i))) nodes.push_back(id_at<DeviceId>(i));
  }
  return nodes;
}

std::string dir_of(DeviceId node) { return fmt::format("{}/nodes/{}", kLabDir, index_of(node)); }

Ipv4 management_address(const Inventory& inventory, DeviceId device) {
  return {(is_loopback(inventory) ? kLoopbackHostBase : kManagementBase) + 2 + number_of(device)};
}

Ipv4 loopback_address(DeviceId device) { return {kSwitchLoopbackBase + number_of(device)}; }

InterfaceAddress address_of(PortId port) {
  return {Ipv4{kFabricBase + static_cast<std::uint32_t>(index_of(port))}, 31};
}

const std::string& interface_of(const Inventory& inventory, PortId port) {
  return inventory.owner(port).local_name(inventory[port].name);
}

Mtu mtu_of(const Inventory& inventory, PortId port) {
  constexpr Mtu kVxlanBytes = 50;
  const bool carries_tunnels = fabric_has(FabricOption::evpn) && inventory.is_uplink(cable_of(port));
  return static_cast<Mtu>(inventory.plane_of(port).mtu.value_or(1500) + (carries_tunnels ? kVxlanBytes : 0));
}

bool is_simulated(const Inventory& inventory, PortId port) {
  return inventory.plane_of(port).transport == Transport::infiniband &&
         (inventory.owner(port).os == Os::infiniband || inventory.owner(peer_of(port)).os == Os::infiniband);
}

bool has_node(const Inventory& inventory, DeviceId device) {
  const auto ports = inventory.ports_of(device);
  const bool only_simulated = !ports.empty() && std::all_of(ports.begin(), ports.end(),
                                                            [&](PortId port) { return is_simulated(inventory, port); });
  return !inventory[device].is_planned() && (inventory[device].has_login() || !only_simulated);
}

std::vector<PortId> live_ports(const Inventory& inventory, DeviceId device) {
  auto ports = powered_ports(inventory, device);
  std::erase_if(ports, [&](PortId port) { return is_simulated(inventory, port); });
  return ports;
}

std::vector<PortId> powered_ports(const Inventory& inventory, DeviceId device) {
  std::vector<PortId> ports;
  for (const PortId port : inventory.ports_of(device)) {
    if (!inventory.touches_planned_device(cable_of(port))) ports.push_back(port);
  }
  return ports;
}

}  // namespace lab
}  // namespace starctl
