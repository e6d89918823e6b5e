#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/os/fd.h"
#include "core/result.h"

// Starts child processes, for both the agent and the controller.
namespace starctl {

struct ChildProcess {
  pid_t pid = -1;  // also its process group
  Fd input;
  Fd output;
  Fd errors;
};

struct SpawnOptions {
  std::vector<std::string> extra_environment{};  // NAME=value
  int input_and_output = -1;                     // a socket to use in place of the first two pipes
};

// The program is looked up on PATH and has no terminal. After an error, errno says why.
Result<ChildProcess> spawn_child(const std::vector<std::string>& arguments, const SpawnOptions& options = {});

// A status from waitpid as a shell reports it: 128 plus the signal for a killed process.
int shell_exit_status(int wait_status);

}  // namespace starctl
