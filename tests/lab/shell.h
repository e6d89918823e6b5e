#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inventory/inventory.h"

namespace starctl::lab {

// For `sh -e`, on a node or, without one, in the caller's own namespaces.
struct Script {
  std::string text;
  std::optional<DeviceId> node{};
};

// Runs several at a time, and returns what each printed.
Result<std::vector<std::string>> run_scripts(const std::vector<Script>& scripts);
Outcome run_script(const Script& script);

// A command that feeds the text to a program, with nothing in it expanded.
std::string piped(const std::string& text, const std::string& program);

// The start of a command line that runs on the node.
std::vector<std::string> entering(DeviceId node);
std::string pid_of(DeviceId node);

}  // namespace starctl::lab
