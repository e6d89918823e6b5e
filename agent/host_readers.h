#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "core/protocol/capture.h"

namespace starctl::agent {

// One reader for each Source. core/protocol/capture.h says what each returns.
Captured read_files(const std::vector<std::string>& globs);
Captured resolve_links(const std::vector<std::string>& globs);
Captured read_addresses();
Captured read_topology();
Captured sample_counters(const std::vector<std::string>& globs, Millis interval, const std::atomic<bool>& stop);
Captured read_processes(const std::vector<std::string>& names);
Captured read_filesystems(const std::vector<std::string>& paths);
Captured read_clock();

using CommandRunner = std::function<Captured(const std::vector<std::string>& arguments)>;

// Runs the command for each physical network interface, several at a time, with "{}" standing for its name.
Captured run_for_each_interface(const std::vector<std::string>& arguments, const CommandRunner& run);

}  // namespace starctl::agent
