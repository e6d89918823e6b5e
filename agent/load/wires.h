#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "agent/party.h"

namespace starctl::agent {

// Byte streams between one rank and its peers, on one rail. Peers on other rails are numbered as in `plan_all_to_all`.
class Wires {
 public:
  virtual ~Wires() = default;

  virtual RailAddress address_for(Rank peer) const = 0;
  // `secret` is the party's own, and keeps strangers out.
  virtual void connect(const std::map<Rank, RailAddress>& peers, const std::string& secret) = 0;

  // Each takes what it can now, and returns how much. What was written must stay as it is until `is_drained`.
  virtual std::size_t write(Rank peer, std::span<const char> bytes) = 0;
  // `may_wait` says that the caller has nothing else to do.
  virtual std::size_t read(Rank peer, std::span<char> bytes, bool may_wait) = 0;
  virtual bool is_drained() = 0;
  // Returns once there may be progress with either peer, and throws after too long without any.
  virtual void wait(std::optional<Rank> writing, std::optional<Rank> reading) = 0;

  virtual std::vector<Detour> detours() { return {}; }

  // While set, what is read is not copied: one processor is slower than the link that is being timed.
  bool discards = false;
};

std::unique_ptr<Wires> make_tcp_wires(const RankSetup& setup, std::size_t rail, const Party& party);
// UDP on traced paths. The first leg is the rail, and a second serves where that fails.
std::unique_ptr<Wires> make_steered_wires(std::vector<RailUse> legs, const std::set<Rank>& peers, const Party& party);
// Everything that is written lies in `memory`.
std::unique_ptr<Wires> make_verbs_wires(const RankSetup& setup, std::size_t rail, const std::set<Rank>& peers,
                                        std::span<char> memory, const Party& party);

}  // namespace starctl::agent
