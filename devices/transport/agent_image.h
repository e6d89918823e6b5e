#pragma once

#include <string>
#include <vector>

#include "core/result.h"

namespace starctl {

struct AgentImage {
  std::string bytes;
  std::string machine;  // as `uname -m` says it; empty for a script, which runs anywhere
  std::string sha256;
};

// Returns the images given with --agent, followed by the built-in one.
Result<std::vector<AgentImage>> load_agent_images(const std::vector<std::string>& files);

// What a host needs to run the built-in agent: "x86_64 Linux with glibc 2.28 or later".
std::string needs_of_the_agent();

}  // namespace starctl
