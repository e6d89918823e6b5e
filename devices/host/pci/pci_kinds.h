#pragma once

#include <cstdint>

#include "evidence/pci_facts.h"

namespace starctl {

struct PciIds {
  std::uint32_t class_code = 0;  // the base class and the subclass, as in 0x0302
  std::uint32_t vendor = 0;
  std::uint32_t device = 0;
};

// Returns a device with its kind, its vendor and whether it is an RDMA adapter filled in.
PciDevice pci_device_of(std::string address, PciIds ids);

// Parses hexadecimal with or without "0x". Returns 0 for any other text.
std::uint32_t hex_number(std::string_view text);

PcieLink pcie_link_of(std::string_view speed, std::string_view width);

}  // namespace starctl
