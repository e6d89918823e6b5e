#pragma once

#include <string_view>

#include "evidence/device_facts.h"

namespace starctl {

Result<MachineTopology> parse_hwloc_xml(std::string_view xml);

}  // namespace starctl
