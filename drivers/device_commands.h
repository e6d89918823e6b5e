#pragma once

#include <string>
#include <vector>

#include "drivers/fleet.h"

namespace starctl {

struct DeviceCommand {
  DeviceId device{};
  std::string line;
};

// Runs each as root, a device's own one after another over one login. An interruption does not stop it: a command
// that changes a device must be known to have ended. Returns what each printed.
std::vector<Result<std::string>> run_as_root(Fleet& fleet, const Inventory& inventory,
                                             const std::vector<DeviceCommand>& commands, const std::string& what);

}  // namespace starctl
