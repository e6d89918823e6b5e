#pragma once

#include <string>
#include <vector>

#include "core/os/fd.h"
#include "core/result.h"

namespace starctl {

struct AgentImage {
  std::string bytes;
  std::string machine;  // as `uname -m` says it; empty for a script, which runs anywhere
  std::string sha256;
};

// Those of --agent first, then the one inside starctl.
Result<std::vector<AgentImage>> load_agent_images(const std::vector<std::string>& files);

// An anonymous file with the image, for running it on this machine without touching a disk.
Result<Fd> hold_in_memory(const AgentImage& image);

}  // namespace starctl
