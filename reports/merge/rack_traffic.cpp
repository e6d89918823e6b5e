#include "reports/merge/rack_traffic.h"

#include <algorithm>

#include "core/disjoint_sets.h"
#include "core/text.h"

namespace starctl {

RackTraffic::RackTraffic(const Inventory& newest) : newest_(newest), rack_of_port_(newest.port_count(), kNone) {
  DisjointSets networks(newest.devices().size());
  for (std::size_t i = 0; i < newest.cables().size(); ++i) {
    const auto cable = id_at<CableId>(i);
    if (newest.is_uplink(cable) && !newest.touches_planned_device(cable))
      networks.join(index_of(newest.device_at(ends_of(cable)[0])), index_of(newest.device_at(ends_of(cable)[1])));
  }
  std::map<std::pair<PlaneId, std::string>, std::uint32_t> places;
  for (std::size_t i = 0; i < newest.devices().size(); ++i) {
    const Device& host = newest.devices()[i];
    if (!host.is_host() || host.is_planned()) continue;
    std::map<PlaneId, const Device*> first_switch;
    for (const PortId port : newest.ports_of(id_at<DeviceId>(i))) {
      const Device& leaf = newest.owner(peer_of(port));
      if (leaf.is_host() || leaf.is_planned()) continue;
      const PlaneId plane = newest[cable_of(port)].plane;
      const Device* first = first_switch.try_emplace(plane, &leaf).first->second;
      const std::string name =
          host.rack.empty() ? "the hosts of " + first->name : fmt::format("{} ({})", host.rack, first->name);
      const auto [place, is_new] = places.try_emplace({plane, name}, static_cast<std::uint32_t>(racks_.size()));
      if (is_new) {
        newest_run_.emplace_back(racks_.size(), kNone);
        racks_.push_back({name, plane});
      }
      rack_of_port_[index_of(port)] = place->second;
      racks_[place->second].networks.insert(networks.find(index_of(newest.device_at(peer_of(port)))));
    }
  }
}

void RackTraffic::add(const JudgedRun& run, const IdMap& in_newest, RunIndex index) {
  for (std::size_t i = 0; i < run.inventory.port_count(); ++i) {
    const auto same = run.inventory.owner(id_at<PortId>(i)).has_login() ? in_newest(id_at<PortId>(i)) : std::nullopt;
    if (same && rack_of_port_[index_of(*same)] != kNone) racks_[rack_of_port_[index_of(*same)]].has_login = true;
  }
  for (const auto& ports : run.effort.exchanged_traffic) {
    std::set<std::uint32_t> found;
    for (const PortId port : ports) {
      if (const auto same = in_newest(port)) found.insert(rack_of_port_[index_of(*same)]);
    }
    found.erase(kNone);
    const std::vector racks(found.begin(), found.end());
    for (std::size_t later = 0; later < racks.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        std::uint32_t& newest = newest_run_[racks[later]][racks[earlier]];
        newest = std::min(newest, static_cast<std::uint32_t>(index));
      }
    }
  }
}

RackTraffic::Tally RackTraffic::tally() const {
  Tally tally;
  for (std::size_t later = 0; later < racks_.size(); ++later) {
    tally.without_login += racks_[later].has_login ? 0 : 1;
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const Rack& a = racks_[earlier];
      const Rack& b = racks_[later];
      if (!a.has_login || !b.has_login || a.plane != b.plane ||
          std::ranges::find_first_of(a.networks, b.networks) == a.networks.end())
        continue;
      ++tally.pairs;
      if (const std::uint32_t run = newest_run_[later][earlier]; run != kNone) {
        ++tally.seen;
        tally.oldest = std::max(tally.oldest.value_or(RunIndex{}), id_at<RunIndex>(run));
      } else if (tally.example.empty()) {
        tally.example = fmt::format("{} and {}{}", a.name, b.name,
                                    newest_.planes().size() > 1 ? " on the plane " + newest_[a.plane].name : "");
      }
    }
  }
  return tally;
}

}  // namespace starctl
