#pragma once

#include <string>

namespace starctl {

// What a host must have for the built-in agent: "x86_64 Linux with glibc 2.28 or later".
std::string needs_of_the_agent();

}  // namespace starctl
