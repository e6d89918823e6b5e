#pragma once

#include <filesystem>

#include "inventory/design/design.h"
#include "inventory/scope.h"

namespace starctl {

struct DesignChoices {
  DesignOverrides overrides;  // empty values are ignored
  bool dual = false;
  std::string n;  // --n and --k of a zcube
  std::string k;
};

// `name` is a preset, "zcube" or a file.
Result<std::string> design_text(const std::string& name);
Result<Inventory> generate_plan(const DesignChoices& choices, const std::string& name, const std::string& text);

// The selected devices that have a login. If no hosts or racks are selected, the known switches are included.
Result<std::vector<DeviceId>> discovery_start(const Inventory& known, const Selection& selection);

// Replaces the file atomically. A new file's mode follows the umask, because the whole team reads the plan.
Outcome replace_plan_file(const std::string& path, const std::string& content);

// Writes cluster.yaml and cables.csv, and returns their paths. A file that differs is replaced only with `force`.
Result<std::vector<std::string>> save_plan(const Inventory& inventory, const std::filesystem::path& directory,
                                           bool force);

}  // namespace starctl
