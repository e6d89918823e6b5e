#pragma once

#include "checks/finding.h"
#include "devices/fleet/fleet.h"

namespace starctl {

// The command, run as root through sudo; the password is sent only where sudo asks for one.
Command as_root(Command command);

// Targets that an interruption left unfinished are in the results too.
FoldedResults run_everywhere(Pool& pool, const std::vector<Target>& targets, const Command& command,
                             const std::function<void(const Activity&)>& tick);

// A command that exited with an error is a failure; one that could not be run to its end is incomplete.
Overall overall_of(const FoldedResults& results);

}  // namespace starctl
