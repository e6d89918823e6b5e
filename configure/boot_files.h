#pragma once

#include "reports/model/configuration.h"

// The files that make settings outlast a reboot.
namespace starctl::configure {

// For root's shell, once an edit is accepted, or once its undoing is. They print a line for what they cannot save.
std::string keep_commands(const Edit& edit, Os os);
std::string forget_commands(const Edit& edit);

std::string boot_script_path(const Edit& edit);

// The whole planned state, by file name, for a site that deploys with its own tools.
std::map<std::string, std::string> site_files(const Device& device, const DevicePlan& plan);

}  // namespace starctl::configure
