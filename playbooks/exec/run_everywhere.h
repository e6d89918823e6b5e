#pragma once

#include "playbooks/run_request.h"

namespace starctl {

// Wraps the command in sudo. The password is sent only if sudo asks for one.
Command as_root(Command command);

// Runs the command on the selected devices. After an interruption, the results include those that did not finish.
Result<FoldedResults> run_everywhere(const Command& command, const RunRequest& request, Progress& progress);

// A non-zero exit status on any device is a failure. Otherwise, a command that could not finish makes it incomplete.
Overall overall_of(const FoldedResults& results);

}  // namespace starctl
