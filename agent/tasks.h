#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/command.h"
#include "core/protocol/capture.h"

namespace starctl::agent {

// Work that needs root, or a library that may end its process, is done by a second copy of the agent.

constexpr std::string_view kListenTask = "--listen-lldp";
constexpr std::string_view kScanTask = "--scan-subnet";

std::string own_program();
Captured run_task(std::string_view task, const CaptureItem& item, const PasswordSource& sudo_password,
                  const CommandLimits& limits);

// In that second copy. `arguments` are the task, its milliseconds and the item's own. Returns the exit status.
int perform_task(const std::vector<std::string>& arguments);

Result<std::string> listen_for_lldp(const std::vector<std::string>& interfaces, Millis patience);

// With an interval it reads error counters too. docs/protocol.md has the lines.
Result<std::string> scan_subnet(const std::string& adapter, Millis interval, SubnetExtra extra);

}  // namespace starctl::agent
