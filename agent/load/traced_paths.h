#pragma once

#include <string>
#include <vector>

#include "agent/group.h"
#include "agent/sockets.h"
#include "agent/udp.h"

namespace starctl::agent {

constexpr std::size_t kMaxPaths = 6;

// A UDP five-tuple to a peer, whose path through the fabric has been traced.
struct TracedPath {
  Fd socket;
  SocketAddress to{};
  std::string text{};
};

// Returns paths in the order in which they are tried: two that share only the hosts' own cables, one from the second
// uplink, and then the rest. Throws if the peer answers on no path.
std::vector<TracedPath> find_paths(const std::vector<RailConfig>& uplinks, const RailAddress& peer,
                                   const std::string& token, const Group& group);

}  // namespace starctl::agent
