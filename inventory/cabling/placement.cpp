#include "inventory/cabling/placement.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/text.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

class Placer {
 public:
  Placer(const Inventory& plan, const Survey& survey)
      : plan_(plan),
        survey_(survey),
        placed_{std::vector<std::optional<DeviceId>>(survey.nodes.size()),
                std::vector<std::vector<SeenNodeId>>(plan.devices().size()),
                std::vector<std::optional<PortId>>(survey.ports.size()),
                std::vector<std::optional<SeenPortId>>(plan.port_count()), std::vector<bool>(plan.devices().size())} {}

  Placement run() && {
    bind_by_identity();
    bind_by_name();
    for (std::size_t i = 0; i < plan_.devices().size(); ++i) match_ports_of(id_at<DeviceId>(i));
    while (bind_by_neighbours()) {
    }
    return std::move(placed_);
  }

 private:
  void bind(SeenNodeId node, DeviceId device) {
    placed_.device_of[index_of(node)] = device;
    placed_.nodes_of[index_of(device)].push_back(node);
  }

  void bind_by_identity() {
    std::unordered_map<Guid, DeviceId> by_guid;
    for (std::size_t i = 0; i < plan_.devices().size(); ++i) {
      if (const auto guid = parse_guid(plan_.devices()[i].guid)) by_guid.emplace(*guid, id_at<DeviceId>(i));
    }
    for (std::size_t i = 0; i < survey_.nodes.size(); ++i) {
      auto device = survey_.nodes[i].device;
      for (const Guid guid : survey_.nodes[i].guids) {
        if (!device && by_guid.contains(guid)) device = by_guid.at(guid);
      }
      if (device) bind(id_at<SeenNodeId>(i), *device);
    }
  }

  void bind_by_name() {
    NameIndex names;
    for (std::size_t i = 0; i < plan_.devices().size(); ++i) names.add(plan_.devices()[i].name, i);
    const auto find = [&](const std::string& name) -> std::optional<DeviceId> {
      if (const auto exact = plan_.find_device(name); exact || name.empty()) return exact;
      const auto found = names.find(name);
      return found ? std::optional(id_at<DeviceId>(*found)) : std::nullopt;
    };
    for (std::size_t i = 0; i < survey_.nodes.size(); ++i) {
      const SeenNode& node = survey_.nodes[i];
      const auto whole = find(node.name);
      const auto device = whole ? whole : find(node.chassis);
      if (placed_.device_of[i] || !device) continue;
      // If a switch was matched by its GUID, another switch with the same name is a different device.
      const auto& others = placed_.nodes_of[index_of(*device)];
      if (whole && !node.guids.empty() && node.is_switch == true && !others.empty() &&
          !survey_[others.front()].guids.empty())
        continue;
      bind(id_at<SeenNodeId>(i), *device);
    }
  }

  void pair(PortId planned, SeenPortId seen) {
    if (placed_.seen_of[index_of(planned)] || placed_.planned_of[index_of(seen)]) return;
    placed_.seen_of[index_of(planned)] = seen;
    placed_.planned_of[index_of(seen)] = planned;
  }

  void match_ports_of(DeviceId device) {
    std::vector<SeenPortId> seen;
    std::vector<PortSpellings> spellings;
    for (const SeenNodeId node : placed_.nodes_of[index_of(device)]) {
      for (const SeenPortId id : survey_[node].ports) {
        const SeenPort& port = survey_[id];
        if (port.planned) pair(*port.planned, id);
        seen.push_back(id);
        spellings.push_back({port.name, port.aliases});
      }
    }
    const Device& owner = plan_[device];
    const auto planned = plan_.ports_of(device);
    // If the survey comes from a sheet, the plan's port names are also tried as they are, without the `ports:` mapping.
    const bool is_sheet = !seen.empty() && survey_[survey_[seen.front()].node].sight == Sight::linked_ports &&
                          survey_[survey_[seen.front()].node].guids.empty();
    for (const bool mapped : {true, false}) {
      if (seen.empty() || (!mapped && (owner.port_map.empty() || !is_sheet))) break;
      std::vector<std::string_view> wanted;
      wanted.reserve(planned.size());
      for (const PortId port : planned)
        wanted.push_back(without_device(mapped ? owner.local_name(plan_[port].name) : plan_[port].name, owner.name));
      const auto matches = match_ports(wanted, spellings);
      for (std::size_t i = 0; i < planned.size(); ++i) {
        if (const auto match = matches[i]) pair(planned[i], seen[*match]);
      }
    }
    placed_.names_differ[index_of(device)] =
        !seen.empty() && std::ranges::none_of(seen, [&](SeenPortId id) { return is_spelt_as_planned(device, id); });
  }

  // Also true for an unplanned port that is named like the planned ones, such as swp7 beside swp1.
  bool is_spelt_as_planned(DeviceId device, SeenPortId id) const {
    if (placed_.planned_of[index_of(id)]) return true;
    const auto letters_of = [](std::string_view name) {
      std::string key = port_key(name);
      std::erase_if(key, is_digit);
      return key;
    };
    const auto planned = plan_.ports_of(device);
    const std::string letters = letters_of(survey_[id].name);
    return std::ranges::any_of(
        planned, [&](PortId port) { return letters_of(plan_[device].local_name(plan_[port].name)) == letters; });
  }

  // Each neighbour's port votes for the switch that the plan puts at its other end.
  Bid bid_of(SeenNodeId node) const {
    std::map<DeviceId, std::size_t> votes;
    for (const SeenPortId id : survey_[node].ports) {
      const auto peer = survey_[id].peer;
      const auto planned = peer ? placed_.planned_of[index_of(*peer)] : std::nullopt;
      if (!planned) continue;
      const DeviceId device = plan_[peer_of(*planned)].device;
      if (!plan_[device].is_host() && placed_.nodes_of[index_of(device)].empty()) ++votes[device];
    }
    Bid bid{node};
    for (const auto& [device, count] : votes) {
      if (count > bid.votes) bid = {node, count};
      if (count == bid.votes) bid.best.push_back(device);
    }
    return bid;
  }

  // Matches unnamed switches, and returns whether it matched any. A round skips bids with at most half the votes of the
  // best one, so that one miswired cable cannot decide a match before more neighbours are known.
  bool bind_by_neighbours() {
    std::vector<Bid> bids;
    std::map<DeviceId, std::vector<std::size_t>> votes_for;
    for (std::size_t i = 0; i < survey_.nodes.size(); ++i) {
      const SeenNode& node = survey_.nodes[i];
      if (placed_.device_of[i] || !node.name.empty() || node.is_switch != true || node.guids.empty()) continue;
      const Bid& bid = bids.emplace_back(bid_of(id_at<SeenNodeId>(i)));
      for (const DeviceId device : bid.best) votes_for[device].push_back(bid.votes);
    }
    const auto is_clear = [&](const Bid& bid) {
      if (bid.best.size() != 1) return false;
      const auto& rivals = votes_for.at(bid.best.front());
      return std::ranges::count_if(rivals, [&](std::size_t votes) { return votes >= bid.votes; }) == 1;
    };
    std::size_t most = 0;
    placed_.ties.clear();
    for (const Bid& bid : bids) {
      if (is_clear(bid)) most = std::max(most, bid.votes);
      if (!is_clear(bid) && bid.votes > 0) placed_.ties.push_back(bid);
    }
    for (const Bid& bid : bids) {
      if (!is_clear(bid) || bid.votes * 2 <= most) continue;
      bind(bid.node, bid.best.front());
      match_ports_of(bid.best.front());
      placed_.by_neighbours.push_back(bid.node);
    }
    return most > 0;
  }

  const Inventory& plan_;
  const Survey& survey_;
  Placement placed_;
};

}  // namespace

Placement place(const Inventory& plan, const Survey& survey) { return Placer(plan, survey).run(); }

}  // namespace starctl
