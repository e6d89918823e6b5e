#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inventory/profiles/profile.h"

namespace starctl {

enum class PciKind : std::uint8_t { gpu, nic, nvme, nvswitch, bridge, other };
constexpr auto enum_names(PciKind /*tag*/) { return names("GPU", "NIC", "NVMe drive", "NVSwitch", "bridge", "device"); }

enum class PciVendor : std::uint16_t { unknown = 0, amd = 0x1002, nvidia = 0x10DE, mellanox = 0x15B3, amazon = 0x1D0F };

// Errors since boot, as the kernel counted them.
struct AerCounts {
  std::uint64_t corrected = 0;
  std::uint64_t non_fatal = 0;
  std::uint64_t fatal = 0;
};

struct PciDevice {
  std::string address;
  PciKind kind = PciKind::other;
  PciVendor vendor = PciVendor::unknown;
  std::string model{};
  std::string parent{};  // the bridge above it
  PcieLink current{};
  PcieLink capable{};
  double gigabytes = 0;  // GB/s, if only the bandwidth of the link is known
  bool is_virtual_function = false;
  bool is_rdma_adapter = false;
  bool answers = true;  // its configuration space reads as something other than all ones
  std::optional<int> numa_node{};
  std::optional<IommuMode> iommu{};
  std::optional<AerCounts> aer{};
  Count virtual_functions{};  // how many are enabled; empty without SR-IOV

  bool carries_gpu_traffic() const { return kind == PciKind::gpu || is_rdma_adapter; }
};

struct PciBus {
  std::vector<PciDevice> devices{};

  const PciDevice* find(std::string_view address) const;
  std::size_t count(PciKind kind) const;  // does not count a NIC's virtual functions
  bool has_gpu_of(PciVendor vendor) const;
  // The bridges above a device, nearest first.
  std::vector<const PciDevice*> path_above(const PciDevice& device) const;
};

// The settings of one device that only root can read.
struct PciSettings {
  std::string address;
  bool is_root_port = false;
  bool redirects = false;  // ACS sends peer-to-peer traffic up to the processor
  Count max_payload{};
  Count payload_capability{};
  Count max_read_request{};
  std::vector<std::string> uncorrected_errors{};  // status bits that are set
};

}  // namespace starctl
