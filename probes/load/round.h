#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"

namespace starctl {

// Parties of agents that work at the same time. It carries their notes to each other, lets all start together, and
// tells a party when one of its hosts is lost.
class Round {
 public:
  // With `stand_together`, the failure of one party ends all of them.
  explicit Round(Fleet& fleet, bool stand_together = false) : fleet_(fleet), stand_together_(stand_together) {}

  // A seat for each, in their order.
  std::vector<Seat> add_party(const std::vector<DeviceId>& hosts);
  // `time` is what the work should take, beside the fleet's timeout for each step that can stall.
  void ask(const Seat& seat, Message request, Millis time, std::function<void(Message)> on_reply);
  // Returns false if interrupted.
  bool run(const std::string& what);

 private:
  struct Player {
    DeviceId host{};
    std::optional<Message> request{};
    Millis time{};
    std::function<void(Message)> on_reply{};
    bool is_ready = false;
    bool has_ended = false;
  };

  void pass_on(Note note);
  void hear(PartyId party, Rank rank, Message reply);
  void end(PartyId party, Rank rank);
  void abort(PartyId party);
  void release_if_all_ready();

  Fleet& fleet_;
  bool stand_together_;
  std::map<PartyId, std::vector<Player>> parties_;
  std::set<PartyId> aborted_;
  std::size_t awaited_ = 0;  // players that are neither ready nor done
};

// Spreads items over as few rounds as it can, so that no two of a round need the same thing.
template <class Item, class Needs>
std::vector<std::vector<Item>> pack_rounds(std::vector<Item> items, const Needs& needs_of) {
  std::vector<std::vector<Item>> rounds;
  std::vector<std::set<std::size_t>> taken;
  for (Item& item : items) {
    const std::vector<std::size_t> needs = needs_of(item);
    const auto is_free = [&](const auto& used) {
      return std::none_of(needs.begin(), needs.end(), [&](std::size_t need) { return used.contains(need); });
    };
    const auto round = static_cast<std::size_t>(std::find_if(taken.begin(), taken.end(), is_free) - taken.begin());
    taken.resize(std::max(taken.size(), round + 1));
    rounds.resize(taken.size());
    taken[round].insert(needs.begin(), needs.end());
    rounds[round].push_back(std::move(item));
  }
  return rounds;
}

}  // namespace starctl
