#pragma once

#include "playbooks/run_request.h"

namespace starctl {

// Wraps the command in sudo. The password is sent only if sudo asks for one.
Command as_root(Command command);

// Runs the command on the selected devices. After an interruption, the results include those that did not finish.
Result<FoldedResults> run_everywhere(const Command& command, const RunRequest& request, Progress& progress);

// A command that exited with an error is a failure; one that could not be run to its end is incomplete.
Overall overall_of(const FoldedResults& results);

}  // namespace starctl
