#pragma once

#include <optional>

#include "devices/ssh/dialer.h"
#include "devices/transport/options.h"

namespace starctl {

// For `--via ssh`: runs the command through the system's ssh client instead of libssh.
Result<ssh::CommandOpener> system_ssh_opener(const PoolOptions& options, const Target& target,
                                             const std::string& command);

// ssh takes a password only from a helper program (SSH_ASKPASS), so it is told to run starctl again. If this process is
// that helper, this answers the prompt and returns the exit status. Otherwise it returns nothing.
std::optional<int> serve_as_askpass(std::string_view prompt);

}  // namespace starctl
