#pragma once

#include "devices/parsing/reading.h"
#include "evidence/pci_facts.h"

namespace starctl {

struct PciListing {
  PciBus bus{};
  std::vector<PciSettings> settings{};  // empty without -vv
  bool denied = false;                  // it was run without root
  bool is_virtual_machine = false;
};

// Reads lspci with any of -D, -nn, -v to -vvv and -x.
std::optional<Reading<PciListing>> read_lspci(std::string_view text);

}  // namespace starctl
