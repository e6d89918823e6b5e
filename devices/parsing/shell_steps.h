#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/protocol/capture.h"

namespace starctl {

// Runs many commands in one round trip, on a device that has a shell and no agent.

// Returns a script for `sh` to read from its input. In `body`, `step NAME COMMAND...` runs one command. `root` before a
// command runs it as root. `try_root` runs it as root only if it first fails as the user. The password is requested
// only if sudo needs it.
std::string steps_script(std::string_view body);

// Parses the script's output into one item for each step that finished.
std::vector<Captured> steps_in(std::string_view output);

}  // namespace starctl
