#pragma once

#include "devices/parsing/reading.h"
#include "evidence/system_facts.h"

namespace starctl {

struct HwlocTopology {
  MachineTopology machine;
  PciBus bus;
};

// Formats 1 to 3.
std::optional<Reading<HwlocTopology>> read_hwloc_xml(std::string_view text);

}  // namespace starctl
