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
  std::string text{};  // for messages: the interface, source port and routers
};

// Returns paths in the order in which they are tried. The first two share only the hosts' own cables. The third uses
// the backup port, `uplinks[1]`. Other paths follow. Throws if the peer answers on no path.
std::vector<TracedPath> find_paths(const std::vector<RailConfig>& uplinks, const RailAddress& peer,
                                   const std::string& token, const Group& group);

}  // namespace starctl::agent
