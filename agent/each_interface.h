#pragma once

#include <functional>

#include "core/protocol/capture.h"

namespace starctl::agent {

using CommandRunner = std::function<Captured(const std::vector<std::string>& arguments)>;

// Runs the command for each physical network interface, several at a time, with "{}" standing for its name.
Captured run_for_each_interface(const std::vector<std::string>& arguments, const CommandRunner& run);

}  // namespace starctl::agent
