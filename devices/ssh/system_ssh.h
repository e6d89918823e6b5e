#pragma once

#include <optional>

#include "devices/ssh/dialer.h"
#include "devices/transport/options.h"

namespace starctl {

// --via ssh: the system's own client.
Result<ssh::CommandOpener> system_ssh_opener(const PoolOptions& options, const Target& target,
                                             const std::string& command);

// ssh takes a password only from a helper program, and starctl serves as that. If this process is such a helper,
// answers the prompt and returns the exit status.
std::optional<int> serve_as_askpass(std::string_view prompt);

}  // namespace starctl
