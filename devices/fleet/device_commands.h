#pragma once

#include <string>
#include <vector>

#include "core/protocol/capture.h"
#include "devices/fleet/fleet.h"

namespace starctl {

struct DeviceCommand {
  DeviceId device{};
  std::string line;
};

// Runs each as root, a device's own one after another over one login. An interruption does not stop it: a command
// that changes a device must be known to have ended. Returns what each printed.
std::vector<Result<std::string>> run_as_root(Fleet& fleet, const Inventory& inventory,
                                             const std::vector<DeviceCommand>& commands, const std::string& what);

// Runs each `line` as a body for `steps_script`, one a device. Each may take so many of the pool's timeouts.
std::vector<Result<std::vector<Captured>>> run_steps(Fleet& fleet, const Inventory& inventory,
                                                     const std::vector<DeviceCommand>& bodies, std::size_t timeouts,
                                                     const std::string& what);

// The same for scripts that root is to run, of any length. Returns what each printed.
std::vector<Result<std::string>> run_scripts_as_root(Fleet& fleet, const Inventory& inventory,
                                                     std::vector<DeviceCommand> scripts, std::size_t timeouts,
                                                     const std::string& what);

// A command that writes the text to a file, with nothing in it expanded. `file` is a word for the shell.
std::string write_command(const std::string& file, std::string_view text);

}  // namespace starctl
