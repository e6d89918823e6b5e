#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "agent/group.h"

namespace starctl::agent {

// Byte streams between one rank and its peers, on one rail. Peers on other rails are numbered as in `plan_all_to_all`.
class RailTransport {
 public:
  virtual ~RailTransport() = default;

  virtual RailAddress address_for(Rank peer) const = 0;
  // Only the group knows `secret`. It keeps other programs from connecting.
  virtual void connect(const std::map<Rank, RailAddress>& peers, const std::string& secret) = 0;

  // write and read return how many bytes they moved. Written bytes must not change until `is_drained` is true.
  virtual std::size_t write(Rank peer, std::span<const char> bytes) = 0;
  // `may_wait` says that the caller has nothing else to do.
  virtual std::size_t read(Rank peer, std::span<char> bytes, bool may_wait) = 0;
  virtual bool is_drained() = 0;
  // Waits until `writing` may accept bytes or `reading` may have some. Throws if nothing moves in the group's timeout.
  virtual void wait(std::optional<Rank> writing, std::optional<Rank> reading) = 0;

  virtual std::vector<Reroute> reroutes() { return {}; }

  // While this is set, received bytes are not copied, because one CPU core is slower than the link being timed.
  bool discards = false;
};

std::unique_ptr<RailTransport> make_tcp_transport(const RankSetup& setup, std::size_t rail, const Group& group);
// UDP with failover (steered_stream.h). `uplinks` are host ports: the rail's own port, then an optional backup.
std::unique_ptr<RailTransport> make_steered_transport(std::vector<RailConfig> uplinks, const std::set<Rank>& peers,
                                                      const Group& group);
// All bytes that are written must lie in `memory`.
std::unique_ptr<RailTransport> make_verbs_transport(const RankSetup& setup, std::size_t rail,
                                                    const std::set<Rank>& peers, std::span<char> memory,
                                                    const Group& group);

}  // namespace starctl::agent
