#pragma once

#include <string>

namespace starctl::agent {

// As one task of a Slurm step: runs the commands that stdin names for this node, until stdin ends. A blank command is
// another copy of the agent.
int relay(const std::string& tag, const std::string& node);

}  // namespace starctl::agent
