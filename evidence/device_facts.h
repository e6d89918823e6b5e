#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/result.h"
#include "inventory/inventory.h"

// What a device's raw evidence says, in no vendor's words.
namespace starctl {

constexpr const char* kNotCollected = "it was not collected";

// A fact, or why it is not known.
template <class T>
struct Fact : Result<T> {
  using Result<T>::Result;
  Fact() : Result<T>(Error{kNotCollected}) {}
  Fact(Result<T> result) : Result<T>(std::move(result)) {}
};

enum class LinkState : std::uint8_t { up, no_link, disabled, initialising };
constexpr auto enum_names(LinkState /*tag*/) { return names("up", "no link", "disabled", "link up but not active"); }

// A network interface, or the port of an InfiniBand adapter.
struct Interface {
  std::string name;
  std::optional<LinkState> state{};
  std::optional<Speed> speed{};
  std::optional<std::uint32_t> mtu{};
  std::vector<InterfaceAddress> addresses{};
  std::string pci_address{};
  bool is_rdma_device = false;
};

struct PcieLink {
  double gigatransfers = 0;  // a second, on each lane; 0 where unknown
  int lanes = 0;
};

enum class PciKind : std::uint8_t { gpu, nic, nvme, other };
constexpr auto enum_names(PciKind /*tag*/) { return names("GPU", "NIC", "NVMe drive", "device"); }

struct PciDevice {
  std::string address;
  PciKind kind = PciKind::other;
  std::string parent{};  // the bridge above it
  PcieLink current{};
  PcieLink capable{};
  bool is_virtual_function = false;
};

struct NumaNode {
  int index = 0;
  Bytes memory;
  int cpus = 0;
};

struct MachineTopology {
  std::vector<NumaNode> nodes;
  std::map<std::string, std::vector<int>> nodes_near_pci{};  // by PCI address
};

struct LockedMemoryLimit {
  std::optional<Bytes> soft;  // empty is unlimited
};

struct KernelLog {
  std::vector<std::string> hardware_errors;  // uncorrected ones, as logged
};

struct DeviceFacts {
  Fact<Done> login;
  std::optional<Error> lost{};  // the connection ended early, after a good login
  Fact<std::vector<Interface>> interfaces{};

  Fact<MachineTopology> topology{};
  Fact<std::vector<PciDevice>> pci{};
  std::map<std::string, std::string> slots{};  // a slot's name to its PCI address, less the function
  Fact<std::string> kernel_release{};
  Fact<KernelLog> kernel_log{};
  Fact<LockedMemoryLimit> memlock{};

  // Of a switch: whether its ICMP errors come from the port where the packet came in.
  std::optional<bool> answers_from_ingress{};
};

// The interface that a port of the plan stands for, through the device's `ports:` map; null where there is none.
const Interface* find_interface(const Inventory& inventory, PortId port, const DeviceFacts& facts);

}  // namespace starctl
