#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/result.h"

// A lab is one process that is PID 1 of its own user, PID, mount and network namespaces. All else hangs on it, so
// killing it removes everything; and it is found by an abstract socket, so not even a file is left.
namespace starctl::lab {

// Runs `build` inside a new sandbox, which then stays until it is stopped or `owner` ends.
Outcome start_sandbox(const std::string& name, std::optional<pid_t> owner, const std::function<Outcome()>& build);

// False if none was running.
Result<bool> stop_sandbox(const std::string& name);

// Runs `work` in a child process inside the sandbox, and returns its exit status.
Result<int> inside_sandbox(const std::string& name, const std::function<int()>& work);

// Returns only on failure.
Error replace_process(std::vector<std::string> arguments);

}  // namespace starctl::lab
