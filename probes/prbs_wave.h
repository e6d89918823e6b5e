#pragma once

#include <map>
#include <vector>

#include "devices/switches/prbs_tools.h"
#include "isolate/executor.h"

namespace starctl {

// Puts both ends of each cable into test mode, counts for the time, and takes them out again, whatever happened
// between. An error means that nothing was changed.
Result<std::map<PortId, PrbsCapture>> run_prbs_wave(Fleet& fleet, const Inventory& inventory, Executor& executor,
                                                    const std::vector<CableId>& cables,
                                                    const std::map<PortId, PrbsCommands>& commands, Millis time);

}  // namespace starctl
