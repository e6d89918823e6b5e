#include "playbooks/inventory/discover.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/disjoint_sets.h"
#include "core/text.h"
#include "devices/fleet/port_reader.h"
#include "devices/switches/fabric_survey.h"
#include "isolate/executor.h"
#include "playbooks/judge/digest.h"

namespace starctl {
namespace {

// Groups the cables into planes, and names the largest `compute`. Unconnected networks form one plane if they have the
// same transport and speed, as the rails of a rail-only fabric do.
void name_planes(const Inventory& known, const ClusterFacts& facts, Listing& listing) {
  const auto is_switch = [&](const Port& end) {
    const ListedDevice& device = listing[end.device];
    return device.is_switch.value_or(device.role != Role::host);
  };
  const auto switch_of = [&](const ListedCable& cable) {
    return index_of(cable.ends.at(is_switch(cable.ends[0]) ? 0 : 1).device);
  };
  const auto has_rdma = [&](const Port& end) {
    const auto host = known.find_device(listing[end.device].name);
    return host && std::ranges::any_of(facts[*host].rdma.or_empty(),
                                       [&](const RdmaPort& port) { return port.interface == end.name; });
  };
  DisjointSets networks(listing.devices.size());
  for (const ListedCable& cable : listing.cables) {
    if (is_switch(cable.ends[0]) && is_switch(cable.ends[1]))
      networks.join(index_of(cable.ends[0].device), index_of(cable.ends[1].device));
  }
  using Kind = std::pair<Transport, std::optional<Speed>>;
  std::map<std::size_t, Kind> kinds;
  for (const ListedCable& cable : listing.cables) {
    Kind& kind =
        kinds.try_emplace(networks.find(switch_of(cable)), Kind{Transport::ethernet, std::nullopt}).first->second;
    kind.second = std::max(kind.second, cable.speed);
    if (listing.devices[switch_of(cable)].os == Os::infiniband) kind.first = Transport::infiniband;
    if (kind.first == Transport::ethernet && (has_rdma(cable.ends[0]) || has_rdma(cable.ends[1])))
      kind.first = Transport::roce;
  }
  std::map<Kind, std::size_t> sizes;
  for (const ListedCable& cable : listing.cables) ++sizes[kinds.at(networks.find(switch_of(cable)))];
  for (ListedCable& cable : listing.cables) {
    const Kind& kind = kinds.at(networks.find(switch_of(cable)));
    const auto rank = std::ranges::count_if(sizes, [&](const auto& other) {
      return std::pair(other.second, other.first) > std::pair(sizes.at(kind), kind);
    });
    cable.plane = rank == 0 ? "compute" : fmt::format("plane{}", rank + 1);
    listing.transport_of[cable.plane] = kind.first;
  }
}

class Discoverer {
 public:
  Discoverer(const Inventory& known, Pool& pool, const DiscoveryOptions& options,
             const std::function<void(const Activity&)>& tick)
      : options_(options),
        fleet_(pool, reached_, options.local,
               {[this](Record record) { static_cast<void>(digest(reached_, std::move(record), facts_)); }, tick}) {
    reached_.name = known.name;
    for (Device device : known.devices()) {
      device.port_map.clear();
      device.bonds.clear();
      reached_.add_device(std::move(device));
    }
    facts_.devices.resize(reached_.devices().size());
    facts_.node_names = options.node_names;
  }

  Result<Discovery> run(const std::vector<DeviceId>& start) {
    const auto recovered =
        options_.state_dir.empty() ? std::vector<std::string>() : recover(fleet_, reached_, options_.state_dir);
    bool is_running = read(start) && listen_for_lldp(start);
    for (int tier = 0; is_running && tier < options_.depth; ++tier) is_running = read(new_switches());
    if (!is_running) return Error{"the discovery was interrupted", "", ErrorKind::cancelled};
    Listing listing = listing_so_far();
    listing.notes.insert(listing.notes.begin(), recovered.begin(), recovered.end());
    listing.is_partial = listing.is_partial || facts_.interference;
    note_gaps(listing);
    // The inventory is built twice: first to learn which devices are switches, and then with the planes that they form.
    Listing trial = listing;
    const auto roles = inventory_from(trial, {});
    if (!roles) return Error{roles.error().message, "", ErrorKind::unreachable};
    for (ListedDevice& device : listing.devices) {
      if (const auto same = roles->find_device(device.name)) device.is_switch = !(*roles)[*same].is_host();
    }
    note_unvisited_switches(listing);
    name_planes(reached_, facts_, listing);
    const auto found = inventory_from(listing, {.name = reached_.name});
    if (!found) return found.error();
    return Discovery{with_known_settings(*found), listing.notes, listing.is_partial};
  }

 private:
  Scope everything() const { return *Scope::of(reached_, {}); }

  bool read(const std::vector<DeviceId>& devices) {
    std::vector<DeviceId> hosts;
    std::vector<DeviceId> switches;
    std::ranges::partition_copy(devices, std::back_inserter(hosts), std::back_inserter(switches),
                                [&](DeviceId id) { return reached_[id].is_host(); });
    tried_.insert(devices.begin(), devices.end());
    if (!fleet_.log_in(hosts, switches)) return false;
    std::erase_if(hosts, [&](DeviceId host) { return !facts_[host].login; });
    const Scope scope = everything();
    return fleet_.capture(hosts, [](DeviceId /*host*/) { return CapturePlan{.network_only = true}; }) &&
           PortReader(fleet_, reached_, scope, facts_).read_devices(devices, ReadKind::cabling);
  }

  // Hosts without an LLDP daemon listen on every physical port that has a link.
  bool listen_for_lldp(const std::vector<DeviceId>& devices) {
    std::map<DeviceId, std::vector<std::string>> interfaces;
    for (const DeviceId host : devices) {
      const auto& readings = facts_[host].readings;
      if (!reached_[host].is_host() || !readings.contains(ReadKind::cabling) || !readings.at(ReadKind::cabling) ||
          !readings.at(ReadKind::cabling)->neighbours_gap)
        continue;
      const auto& ports = readings.at(ReadKind::cabling)->ports;
      const bool has_physical =
          std::ranges::any_of(ports, [](const LinkPort& port) { return !port.is_virtual && !port.guid; });
      for (const LinkPort& port : ports) {
        if (port.state == LinkState::up && !port.mac.empty() && port.name != "lo" && port.is_virtual != has_physical)
          interfaces[host].push_back(port.name);
      }
    }
    const Scope scope = everything();
    PortReader reader(fleet_, reached_, scope, facts_);
    return reader.scan_subnets(ReadKind::cabling) && reader.listen(interfaces, options_.listen);
  }

  Listing listing_so_far() const {
    Listing listing;
    listing.sources = {"the fabric"};
    listing.transport = Transport::roce;
    add_to_listing(view_fabric(reached_, everything(), facts_, ReadKind::cabling).survey, listing);
    return listing;
  }

  std::vector<DeviceId> new_switches() {
    Listing listing = listing_so_far();
    // A device whose LLDP description names no network OS is plain Linux, whatever its ports are called.
    for (ListedDevice& device : listing.devices) device.os = device.os.value_or(Os::linux);
    const auto found = inventory_from(listing, {});
    if (!found) return {};
    std::vector<DeviceId> switches;
    for (const Device& device : found->devices()) {
      const auto allows = [&](const std::string& pattern) {
        return matches_wildcard(lowercase(device.name), lowercase(pattern));
      };
      if (device.is_host() || !device.has_login() ||
          (!options_.follow.empty() && std::ranges::none_of(options_.follow, allows)))
        continue;
      const auto earlier = reached_.find_device(device.name);
      const DeviceId id = earlier ? *earlier : reached_.add_device(device).value_or(DeviceId{});
      if (!tried_.contains(id)) switches.push_back(id);
    }
    facts_.devices.resize(reached_.devices().size());
    return switches;
  }

  // Management ports, bridges and the like often have no LLDP neighbour. That does not make the discovery partial.
  bool is_fabric_port(DeviceId device, const std::string& name) const {
    if (!reached_[device].is_host())
      return (name.starts_with("swp") || name.starts_with("Ethernet")) && !contains(name, ".");
    const auto& rdma = facts_[device].rdma.or_empty();
    return std::ranges::any_of(
        rdma, [&](const RdmaPort& port) { return port.interface == name && port.layer != LinkLayer::infiniband; });
  }

  void note_gaps(Listing& listing) const {
    const auto gap = [&](DeviceId id, const std::string& why) {
      listing.notes.push_back(fmt::format("{}: {}", reached_[id].name, why));
      listing.is_partial = true;
    };
    const FabricView view = view_fabric(reached_, everything(), facts_, ReadKind::cabling);
    for (const auto& [id, why] : view.survey.unread) {
      if (tried_.contains(id))
        gap(id, "it was not read, so it has only the cables that its neighbours show: " + why.message);
    }
    for (const auto& [read_kind, scans] : facts_.subnets) {
      for (const ScannedSubnet& scan : scans) {
        if (!scan.subnet)
          gap(scan.from, fmt::format("the subnet at {} was not read: {}", scan.adapter, scan.subnet.error().message));
      }
    }
    for (std::size_t i = 0; i < view.survey.ports.size(); ++i) {
      const SeenPort& port = view.survey.ports[i];
      const auto device = view.survey[port.node].device;
      if (device && port.up == true && !port.peer && is_fabric_port(*device, port.name))
        gap(*device, fmt::format("{} is up and is left out, as {}", port.name,
                                 port.is_disputed ? "its neighbour names another port" : "it has no LLDP neighbour"));
    }
    for (const DeviceId id : tried_) {
      const bool is_listed =
          std::ranges::any_of(listing.devices, [&](const auto& each) { return each.name == reached_[id].name; });
      if (facts_[id].login && !is_listed) gap(id, "none of its ports has an LLDP neighbour");
    }
  }

  // Notes the switches that were not logged in to. InfiniBand switches need no login, because a subnet scan shows them.
  void note_unvisited_switches(Listing& listing) const {
    for (const ListedDevice& device : listing.devices) {
      const auto known = reached_.find_device(device.name);
      if (device.is_switch != true || device.os == Os::infiniband || (known && tried_.contains(*known))) continue;
      listing.notes.push_back(device.name +
                              ": it was not logged in to, so it has only the cables that its neighbours show");
      listing.is_partial = true;
    }
  }

  Inventory with_known_settings(const Inventory& found) const {
    Inventory inventory;
    inventory.name = found.name;
    for (const Device& device : found.devices()) {
      const auto same = reached_.find_device(device.name);
      Device kept = same ? reached_[*same] : device;
      kept.role = device.role;
      if (kept.guid.empty()) kept.guid = device.guid;
      inventory.add_device(std::move(kept));
    }
    for (const Plane& plane : found.planes()) inventory.add_plane(plane);
    for (const Cable& cable : found.cables()) inventory.add_cable(cable);
    return inventory;
  }

  const DiscoveryOptions& options_;
  Inventory reached_;  // the devices, without cables
  ClusterFacts facts_;
  Fleet fleet_;
  std::set<DeviceId> tried_;
};

}  // namespace

Result<Discovery> discover(const Inventory& known, const std::vector<DeviceId>& start, Pool& pool,
                           const DiscoveryOptions& options, const std::function<void(const Activity&)>& tick) {
  return Discoverer(known, pool, options, tick).run(start);
}

}  // namespace starctl
