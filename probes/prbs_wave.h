#pragma once

#include <map>
#include <vector>

#include "devices/switches/prbs_tools.h"
#include "isolate/executor.h"

namespace starctl {

// Puts both ends of each cable into PRBS test mode, and counts bit errors for `time`. It then takes them out of test
// mode, even after a failure. If it returns an error, nothing was changed.
Result<std::map<PortId, PrbsCapture>> run_prbs_wave(Fleet& fleet, const Inventory& inventory, Executor& executor,
                                                    const std::vector<CableId>& cables,
                                                    const std::map<PortId, PrbsCommands>& commands, Millis time);

}  // namespace starctl
