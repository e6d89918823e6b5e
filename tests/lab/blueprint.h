#pragma once

#include <string>

#include "inventory/inventory.h"
#include "tests/lab/fabric_style.h"

// What the lab builds for an inventory. Every address is from 198.18.0.0/15, which is set aside for benchmarks.
namespace starctl::lab {

// On a tmpfs that exists only inside the lab.
inline const std::string kLabDir = "/run/starlab";
inline const std::string kLabProfile = kLabDir + "/profile.yaml";
constexpr const char* kManagementPort = "labmgmt0";
constexpr const char* kControllerAddress = "198.18.0.1/17";
constexpr const char* kFabricNetwork = "198.19.0.0/16";

struct LabOptions {
  bool bmcs = false;
  bool guests = false;
  std::optional<Speed> speed{};  // that every cable is held to
  bool blank = false;
  FabricStyle fabric{};
  std::string pytorch{};    // the absolute path of a conda environment, which the nodes see at /run/pytorch
  std::string guest_etc{};  // if set, guests run systemd and the network managers, with this directory over their /etc
};

Result<Inventory> default_inventory();

// The inventory as the lab will really be: Linux or SONiC on 10G Ethernet, or ibsim; the lab's own addresses and
// profile.
Result<Inventory> as_built(const Inventory& plan, const LabOptions& options);

// Hosts without cables, all served by one sshd on loopback addresses.
Inventory loopback_inventory(std::size_t hosts);

// Whether the lab leaves the device's fabric settings to `starctl bringup`. Only such a lab's plan has addresses for
// it.
bool starts_blank(const Inventory& inventory, DeviceId device);
Asn asn_of(DeviceId device);

bool is_loopback(const Inventory& inventory);

// All have namespaces but the planned ones, and those that exist only in ibsim.
bool has_node(const Inventory& inventory, DeviceId device);
// In a loopback lab, only the first.
std::vector<DeviceId> nodes_of(const Inventory& inventory);
std::string dir_of(DeviceId node);

Ipv4 management_address(const Inventory& inventory, DeviceId device);
Ipv4 loopback_address(DeviceId device);
InterfaceAddress address_of(PortId port);
const std::string& interface_of(const Inventory& inventory, PortId port);
Mtu mtu_of(const Inventory& inventory, PortId port);

// The device's ports whose cables exist.
std::vector<PortId> powered_ports(const Inventory& inventory, DeviceId device);
// Those of them that are Ethernet.
std::vector<PortId> live_ports(const Inventory& inventory, DeviceId device);

// Whether its cable is in ibsim.
bool is_simulated(const Inventory& inventory, PortId port);

}  // namespace starctl::lab
