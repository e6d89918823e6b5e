#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/protocol/capture.h"

namespace starctl {

// Many commands in one round trip, for a device that has a shell and no agent.

// A script for `sh` to read from its input. In `body`, `step NAME COMMAND...` runs one command; `root` before the
// command runs it as root, and `try_root` only if it fails without. The password is asked for only if sudo wants it.
std::string steps_script(std::string_view body);

// One item for each step that ended.
std::vector<Captured> steps_in(std::string_view output);

}  // namespace starctl
