#pragma once

#include <string>
#include <vector>

namespace starctl {

// A traced path: a name for each hop, such as the port by which it enters a switch. "*" is a hop that did not answer.
using HopNames = std::vector<std::string>;

// The places of paths that share no hop but those which all of them share, such as the host's own cable. A path with a
// silent hop is not known to avoid any other there. The first is the first path, unless that has such a hop.
std::vector<std::size_t> disjoint_paths(const std::vector<HopNames>& paths);

}  // namespace starctl
