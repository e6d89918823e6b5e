#include "devices/host/pci/pci_kinds.h"

#include "core/text.h"
#include "devices/host/gpu_vendor.h"
#include "devices/parsing/value_text.h"

namespace starctl {
namespace {

PciKind pci_kind_of(std::uint32_t code, PciVendor vendor) {
  const std::uint32_t base = code >> 8U;
  const GpuVendor* maker = find_gpu_vendor(vendor);
  // A GPU is a display controller (0x03) or an accelerator (0x12). The vendor test keeps out the BMC's video chip.
  if (maker != nullptr && (base == 0x03 || base == 0x12)) return PciKind::gpu;
  if (base == 0x02 || code == 0x0C06) return PciKind::nic;  // a network or InfiniBand controller
  if (code == 0x0108) return PciKind::nvme;
  if (maker != nullptr && maker->switch_class == code) return PciKind::nvswitch;
  return code == 0x0604 ? PciKind::bridge : PciKind::other;
}

}  // namespace

PciDevice pci_device_of(std::string address, PciIds ids) {
  PciDevice device{.address = std::move(address), .vendor = static_cast<PciVendor>(ids.vendor)};
  device.kind = pci_kind_of(ids.class_code, device.vendor);
  device.model = fmt::format("{:04x}:{:04x}", ids.vendor & 0xFFFFU, ids.device & 0xFFFFU);
  const bool is_efa = device.vendor == PciVendor::amazon && ids.device >> 4U == 0xEFA;
  device.is_rdma_adapter =
      device.kind == PciKind::nic && (device.vendor == PciVendor::mellanox || ids.class_code == 0x0207 || is_efa);
  return device;
}

std::uint32_t hex_number(std::string_view text) {
  std::uint32_t value = 0;
  if (text.starts_with("0x")) text.remove_prefix(2);
  std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return value;
}

PcieLink pcie_link_of(std::string_view speed, std::string_view width) {
  const auto lanes = leading_count(width).value_or(0);
  return {leading_number(speed).value_or(0),
          lanes > 32 ? 0 : static_cast<int>(lanes)};  // 63 and 255 are all-ones reads
}

}  // namespace starctl
