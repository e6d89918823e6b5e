#include "isolate/waves.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/disjoint_sets.h"
#include "core/text.h"

namespace starctl {
namespace {

// A wave is a set of cables that the bit error test takes down together. Traffic goes only up and then down, so a
// connected graph is not enough: two leaves must still share a spine. So the upper switches are split into two halves,
// and a wave takes only cables to one half, between the same two tiers. Hosts' cables are grouped only by their plane.
using WaveKind = std::tuple<Role, Role, bool, PlaneId>;

struct LinkCount {
  int uplinks = 0;
  int downlinks = 0;
};

class WavePlanner {
 public:
  WavePlanner(const Inventory& inventory, const std::vector<bool>& up)
      : inventory_(inventory), up_(up), live_(inventory.devices().size()) {
    std::vector<std::set<DeviceId>> above(inventory.devices().size());
    DisjointSets columns(above.size());
    for (std::size_t i = 0; i < up.size(); ++i) {
      if (!inventory.is_uplink(id_at<CableId>(i)) || !up[i]) continue;
      const auto [lower, upper] = devices_of(id_at<CableId>(i));
      above[lower].insert(id_at<DeviceId>(upper));
      if (inventory[id_at<DeviceId>(lower)].role != Role::leaf) columns.join(lower, upper);
      ++live_[lower].uplinks;
      ++live_[upper].downlinks;
    }
    // Each switch's upper neighbours are split into two halves. An upper switch is in the same half for all switches
    // below it.
    for (const Role tier : {Role::leaf, Role::spine, Role::core}) {
      for (std::size_t i = 0; i < above.size(); ++i) {
        const auto lower = id_at<DeviceId>(i);
        if (inventory[lower].role != tier) continue;
        // If a spine has one upper switch, losing that is like losing the spine, so both are in the same half.
        if (above[i].size() == 1 && half_.contains(lower)) half_.try_emplace(*above[i].begin(), half_.at(lower));
        split_evenly(above[i], columns);
      }
    }
  }

  WaveKind kind_of(CableId cable) const {
    if (!inventory_.is_uplink(cable)) return {Role::host, Role::host, false, inventory_[cable].plane};
    const auto [lower, upper] = devices_of(cable);
    const auto half = half_.find(id_at<DeviceId>(upper));
    return {inventory_.devices()[lower].role, inventory_.devices()[upper].role, half != half_.end() && half->second,
            PlaneId{}};
  }

  // Takes up to half (or one) of each switch's uplinks and downlinks. Cables needed for connectivity go to `refused`.
  std::vector<CableId> next_wave(const std::vector<CableId>& candidates, std::size_t most_cables,
                                 std::vector<CableId>& refused) const {
    std::vector<LinkCount> taken(live_.size());
    std::vector<bool> is_taken(up_.size());
    std::vector<CableId> wave;
    for (const CableId cable : candidates) {
      const auto [lower, upper] = devices_of(cable);
      const bool is_too_many = taken[lower].uplinks >= std::max(live_[lower].uplinks / 2, 1) ||
                               taken[upper].downlinks >= std::max(live_[upper].downlinks / 2, 1);
      if (wave.size() >= most_cables) break;
      if (inventory_.is_uplink(cable) && is_too_many) continue;
      ++taken[lower].uplinks;
      ++taken[upper].downlinks;
      is_taken[index_of(cable)] = true;
      wave.push_back(cable);
    }
    if (wave.empty() || !inventory_.is_uplink(wave.front())) return wave;
    DisjointSets joined(live_.size());
    for (std::size_t i = 0; i < up_.size(); ++i) {
      const auto [lower, upper] = devices_of(id_at<CableId>(i));
      if (up_[i] && !is_taken[i] && inventory_.is_uplink(id_at<CableId>(i))) joined.join(lower, upper);
    }
    std::erase_if(wave, [&](CableId cable) {
      const auto [lower, upper] = devices_of(cable);
      const bool is_needed = joined.join(lower, upper);  // true if only this cable connects them
      if (is_needed) refused.push_back(cable);
      return is_needed;
    });
    return wave;
  }

 private:
  // Spines that share their core switches form a column. Two pods that lose different columns cannot reach each other,
  // so a column stays in one half, unless all of `uppers` are in one column, as the cores above a spine are. A switch
  // that has no half yet goes to the smaller one.
  void split_evenly(const std::set<DeviceId>& uppers, DisjointSets& columns) {
    std::set<std::size_t> distinct;
    for (const DeviceId upper : uppers) distinct.insert(columns.find(index_of(upper)));
    for (const DeviceId upper : uppers) {
      const auto column = half_of_column_.find(columns.find(index_of(upper)));
      if (distinct.size() > 1 && column != half_of_column_.end()) half_.try_emplace(upper, column->second);
    }
    int balance = 0;
    for (const DeviceId upper : uppers) {
      if (half_.contains(upper)) balance += half_.at(upper) ? 1 : -1;
    }
    for (const DeviceId upper : uppers) {
      if (half_.try_emplace(upper, balance < 0).second) balance += balance < 0 ? 1 : -1;
      if (distinct.size() > 1) half_of_column_.try_emplace(columns.find(index_of(upper)), half_.at(upper));
    }
  }

  std::pair<std::size_t, std::size_t> devices_of(CableId cable) const {
    auto [lower, upper] = ends_of(cable);
    if (inventory_.owner(upper).role < inventory_.owner(lower).role) std::swap(lower, upper);
    return {index_of(inventory_[lower].device), index_of(inventory_[upper].device)};
  }

  const Inventory& inventory_;
  const std::vector<bool>& up_;
  std::vector<LinkCount> live_;  // by device: its links that are up
  std::map<DeviceId, bool> half_;
  std::map<std::size_t, bool> half_of_column_;
};

}  // namespace

Waves plan_waves(const Inventory& inventory, std::vector<CableId> wanted, const std::vector<bool>& up,
                 std::size_t most_cables, std::size_t most_waves) {
  const WavePlanner planner(inventory, up);
  std::map<WaveKind, std::vector<CableId>> by_kind;
  std::ranges::sort(wanted);
  for (const CableId cable : wanted) by_kind[planner.kind_of(cable)].push_back(cable);
  Waves planned;
  for (auto& [kind, left] : by_kind) {
    while (!left.empty() && planned.waves.size() < most_waves) {
      std::vector<CableId> refused;
      const auto wave = planner.next_wave(left, most_cables, refused);
      // If every cable that was tried is needed, none of them has an alternative path.
      const auto& settled = wave.empty() ? refused : wave;
      std::erase_if(left, [&](CableId cable) { return std::ranges::binary_search(settled, cable); });
      if (wave.empty()) planned.never.insert(planned.never.end(), refused.begin(), refused.end());
      if (!wave.empty()) planned.waves.push_back(wave);
    }
  }
  return planned;
}

}  // namespace starctl
