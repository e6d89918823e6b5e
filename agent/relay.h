#pragma once

#include <string>

namespace starctl::agent {

// Runs as one task of a Slurm step. Starts the commands that stdin names for this node, until stdin ends. An empty
// command starts another copy of the agent.
int relay(const std::string& tag, const std::string& node);

}  // namespace starctl::agent
