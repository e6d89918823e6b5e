#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "core/protocol/capture.h"

// Readers for the sources of the same names; core/capture.h says what each returns.
namespace starctl::agent {

Captured sample_counters(const std::vector<std::string>& globs, Millis interval, const std::atomic<bool>& stop);
Captured read_processes(const std::vector<std::string>& names);
Captured read_filesystems(const std::vector<std::string>& paths);
Captured read_clock();

}  // namespace starctl::agent
