#pragma once

#include "devices/parsing/reading.h"
#include "evidence/system_facts.h"

namespace starctl {

struct HwlocTopology {
  MachineTopology machine;
  PciBus bus;
};

// Reads the XML that hwloc (lstopo) exports, in versions 1 to 3 of its format.
std::optional<Reading<HwlocTopology>> read_hwloc_xml(std::string_view text);

}  // namespace starctl
