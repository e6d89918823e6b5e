#pragma once

#include <string>
#include <vector>

#include "core/protocol/capture.h"

namespace starctl::agent {

Captured read_files(const std::vector<std::string>& globs);
Captured resolve_links(const std::vector<std::string>& globs);
Captured read_addresses();
Captured read_topology();

}  // namespace starctl::agent
