#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"
#include "core/units.h"

// File access for the agent and the libraries that do I/O. Pure libraries are given text instead.
namespace starctl {

Result<std::string> read_file(const std::string& path, Bytes limit);

enum class IfExists { refuse, replace, append };

// A new file is private to its owner.
Outcome write_file(const std::string& path, std::string_view content, IfExists policy);

std::vector<std::string> matching_paths(const std::string& glob_pattern);

// An environment variable; empty where it is not set.
std::string environment_value(const char* name);

// Raises this process's soft limit of open files (`ulimit -n`) to its hard limit.
void raise_open_file_limit();

}  // namespace starctl
