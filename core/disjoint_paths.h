#pragma once

#include <string>
#include <vector>

namespace starctl {

// A traced path: a name for each hop, such as the port by which it enters a switch. "*" is a hop that did not answer.
using HopNames = std::vector<std::string>;

// Returns the indexes of paths that share no hop, apart from hops that all paths share, such as the host's own cable. A
// path with a "*" where paths differ is skipped, because it may overlap any other. If no path qualifies, returns {0}.
std::vector<std::size_t> disjoint_paths(const std::vector<HopNames>& paths);

}  // namespace starctl
