#include "inventory/cabling/guesses.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/disjoint_sets.h"
#include "core/host_set.h"
#include "core/text.h"
#include "inventory/cabling/name_clues.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

struct DeviceClues {
  std::map<PortStyle, std::size_t> styles{};
  std::vector<std::size_t> neighbours{};
  bool has_port_zero = false;       // a port's name ends like Ethernet0
  int highest_number = 0;           // of its numbered ports
  bool has_only_host_ports = true;  // such as ens1 or eth1
  bool has_fabric_cable = false;    // one that is fast, or comes from a host's fast adapter

  std::size_t count(std::initializer_list<PortStyle> wanted) const {
    std::size_t total = 0;
    for (const PortStyle style : wanted) total += styles.contains(style) ? styles.at(style) : 0;
    return total;
  }
};

std::vector<DeviceClues> clues_in(const Listing& listing) {
  std::vector<DeviceClues> clues(listing.devices.size());
  std::unordered_map<std::string_view, std::pair<PortStyle, int>> styles;  // with the port's number
  for (const ListedCable& cable : listing.cables) {
    for (std::size_t side = 0; side < 2; ++side) {
      const Port& end = cable.ends.at(side);
      const auto [known, is_new] = styles.try_emplace(end.name);
      if (is_new) {
        const std::string key = port_key(end.name);
        known->second = {style_of(end.name), parse_number<int>(split(key, '/').front()).value_or(0)};
      }
      DeviceClues& own = clues[index_of(end.device)];
      ++own.styles[known->second.first];
      own.highest_number = std::max(own.highest_number, known->second.second);
      own.neighbours.push_back(index_of(cable.ends.at(1 - side).device));
      own.has_only_host_ports =
          own.has_only_host_ports && (known->second.first == PortStyle::host ||
                                      (known->second.first == PortStyle::unknown && end.name.starts_with("eth")));
      own.has_fabric_cable =
          own.has_fabric_cable || cable.speed >= kSlowestFabricLink || is_adapter_port(cable.ends.at(1 - side).name);
      own.has_port_zero = own.has_port_zero || end.name.ends_with("t0");
    }
  }
  return clues;
}

// Returns nothing for a device with a few numbered ports and a name that says nothing.
std::optional<bool> looks_like_switch(const ListedDevice& device, const DeviceClues& clues) {
  using enum PortStyle;
  constexpr int kMostPortsOfAHost = 18;
  const bool is_listed_as_host = device.ports_listed_as_host >= clues.neighbours.size();
  const std::size_t of_host = clues.count({host, infiniband_host});
  // A slot and a port may look like another vendor's switch port.
  const std::size_t of_switch = clues.count({infiniband_switch, switch_lane, swp, cage_and_lane}) +
                                (is_listed_as_host ? 0 : clues.count({other_switch}));
  if (of_switch > of_host) return true;
  if (of_host > of_switch)
    return clues.count({infiniband_host}) == 0 && NameWords(device.name).has({"leaf", "spine"}) &&
           !names_a_host(device.name) && !NameWords(device.name).has({"gpu"});
  if (names_a_switch(device.name)) return true;
  if (names_a_host(device.name)) return false;
  if (device.is_listed_as_switch || std::ssize(clues.neighbours) > kMostPortsOfAHost ||
      clues.highest_number > kMostPortsOfAHost)
    return true;
  if (is_listed_as_host) return false;
  if (contains(lowercase(device.name), "sw")) return true;
  return clues.count({numbered}) > 0 ? std::nullopt : std::optional(false);
}

// Decides the devices that looks_like_switch could not, from their neighbours.
void guess_from_neighbours(Listing& listing, const std::vector<DeviceClues>& clues) {
  auto& devices = listing.devices;
  if (std::ranges::all_of(devices, [](const ListedDevice& each) { return each.is_switch.has_value(); })) return;
  const auto is_host = [&](std::size_t device) { return devices[device].is_switch == false; };
  std::vector<bool> is_named_switch(devices.size());
  std::size_t leaves = 0;
  bool spines_are_named = false;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (is_host(i)) continue;
    if (std::ranges::any_of(clues[i].neighbours, is_host)) {
      devices[i].is_switch = true;
      ++leaves;
    }
    is_named_switch[i] = names_a_switch(devices[i].name);
    spines_are_named = spines_are_named || role_in(devices[i].name) > Role::leaf;
  }
  std::vector<std::string> taken_for_hosts;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_switch) continue;
    const std::set<std::size_t> near(clues[i].neighbours.begin(), clues[i].neighbours.end());
    // If the site calls its switches leaf and spine, a device with another name is not one of them.
    const bool is_named_unlike = std::ranges::all_of(near, [&](std::size_t other) { return is_named_switch[other]; });
    const bool joins_all_leaves = near.size() >= std::max<std::size_t>(leaves, 3);
    devices[i].is_switch = !(is_named_unlike && spines_are_named);
    if (is_host(i)) taken_for_hosts.push_back(devices[i].name);
    devices[i].is_in_doubt = !is_host(i) && (leaves == 0 || (is_named_unlike && !joins_all_leaves));
  }
  if (!taken_for_hosts.empty())
    listing.notes.push_back(
        fmt::format("taken for hosts, because the switches have other names: {}; --switches corrects it",
                    fold_host_set(taken_for_hosts)));
}

// Whether only an earlier part of the name is a switch's, as in core-db01.
bool ends_unlike_a_switch(std::string_view name) {
  const std::string_view host = split(name, '.').front();
  const std::string_view last = host.substr(host.find_last_of("-_") + 1);
  return has_digit(last) && !is_digit(last.front()) && !names_a_switch(last) && names_a_switch(name);
}

// Doubts a guessed switch without hosts that has a host's ports, such as core-db01. Also doubts one that is a switch
// only because hosts' cables end there, as they do at a PDU. Both stand out only beside switches that are clear.
void doubt_weak_switches(Listing& listing, const std::vector<DeviceClues>& clues, const std::vector<bool>& is_stated) {
  using enum PortStyle;
  const auto is_host = [&](std::size_t i) { return listing.devices[i].is_switch == false; };
  const auto has_switch_ports = [&](std::size_t i) { return clues[i].count({switch_lane, swp, cage_and_lane}) > 0; };
  const auto is_unlike_a_host = [&](std::size_t i) { return !is_host(i) && !clues[i].has_only_host_ports; };
  const bool has_clear_switch = std::ranges::any_of(
      listing.devices, [](const ListedDevice& each) { return each.is_switch == true && names_a_switch(each.name); });
  for (std::size_t i = 0; i < clues.size(); ++i) {
    ListedDevice& device = listing.devices[i];
    if (is_stated[i] || is_host(i) || device.is_listed_as_switch) continue;
    const auto& near = clues[i].neighbours;
    const bool may_be_a_host = clues[i].has_only_host_ports && ends_unlike_a_switch(device.name) &&
                               std::ranges::all_of(near, is_unlike_a_host);
    const bool may_be_anything = has_clear_switch && !clues[i].has_fabric_cable && std::ranges::all_of(near, is_host) &&
                                 !has_switch_ports(i) && clues[i].count({other_switch, infiniband_switch}) == 0 &&
                                 !names_a_switch(device.name);
    device.is_in_doubt = device.is_in_doubt || may_be_a_host || may_be_anything;
  }
}

// The evidence for the transport of one network of connected switches.
struct TransportClues {
  std::size_t stated_infiniband = 0;  // cables
  std::size_t stated_ethernet = 0;
  bool has_infiniband_names = false;
  bool has_ethernet_names = false;

  std::optional<bool> is_infiniband(bool uses_names) const {
    if (stated_infiniband + stated_ethernet > 0) return stated_infiniband > stated_ethernet;
    if (!uses_names || (!has_ethernet_names && !has_infiniband_names)) return std::nullopt;
    return !has_ethernet_names;
  }
};

// For each cable, whether its network is InfiniBand, if anything shows it.
std::vector<std::optional<bool>> infiniband_cables(const Listing& listing, const std::vector<DeviceClues>& clues,
                                                   bool uses_names) {
  using enum PortStyle;
  const auto is_switch = [&](const Port& end) { return listing.devices[index_of(end.device)].is_switch == true; };
  const auto is_open = [&](const ListedCable& cable) { return !listing.transport_of.contains(cable.plane); };
  DisjointSets networks(listing.devices.size());
  for (const ListedCable& cable : listing.cables) {
    if (is_switch(cable.ends[0]) && is_switch(cable.ends[1]) && is_open(cable))
      networks.join(index_of(cable.ends[0].device), index_of(cable.ends[1].device));
  }
  const auto network_of = [&](const ListedCable& cable) {
    return networks.find(index_of(cable.ends.at(is_switch(cable.ends[0]) ? 0 : 1).device));
  };
  std::vector<TransportClues> evidence(listing.devices.size());
  for (std::size_t i = 0; i < clues.size(); ++i) {
    if (clues[i].count({switch_lane, swp, cage_and_lane, other_switch}) > 0)
      evidence[networks.find(i)].has_ethernet_names = true;
  }
  for (const ListedCable& cable : listing.cables) {
    if (!is_open(cable)) continue;
    TransportClues& own = evidence[network_of(cable)];
    if (cable.transport) ++(cable.transport == Transport::infiniband ? own.stated_infiniband : own.stated_ethernet);
    if (own.has_ethernet_names || own.has_infiniband_names) continue;
    own.has_infiniband_names = std::ranges::any_of(cable.ends, [&](const Port& end) {
      return clues[index_of(end.device)].count({infiniband_host, infiniband_switch}) > 0 &&
             (style_of(end.name) == infiniband_host || style_of(end.name) == infiniband_switch);
    });
  }
  std::vector<std::optional<bool>> found;
  found.reserve(listing.cables.size());
  for (const ListedCable& cable : listing.cables)
    found.push_back(evidence[network_of(cable)].is_infiniband(uses_names));
  return found;
}

// In a plane with both transports, the one with more cables keeps the plane's name.
void guess_transports(Listing& listing, const ImportOptions& options, const std::vector<DeviceClues>& clues) {
  const auto given = options.transport ? options.transport : listing.transport;
  const auto is_infiniband = infiniband_cables(listing, clues, !given);
  const auto plane_of = [&](const ListedCable& cable) -> const std::string& {
    return cable.plane.empty() ? options.plane : cable.plane;
  };
  struct Counts {
    std::size_t infiniband = 0;
    std::size_t ethernet = 0;
  };
  std::map<std::string, Counts> planes;
  for (std::size_t i = 0; i < listing.cables.size(); ++i) {
    Counts& counts = planes[plane_of(listing.cables[i])];
    if (is_infiniband[i]) ++(is_infiniband[i] == true ? counts.infiniband : counts.ethernet);
  }
  for (const auto& [name, counts] : planes) {
    const bool is_mixed = counts.infiniband > 0 && counts.ethernet > 0;
    const bool is_mainly_infiniband = is_mixed && given ? given == Transport::infiniband
                                                        : counts.infiniband > 0 && counts.infiniband >= counts.ethernet;
    const Transport main = given.value_or(is_mainly_infiniband ? Transport::infiniband : Transport::roce);
    if (!listing.transport_of.try_emplace(name, main).second || !is_mixed) continue;
    const Transport other = is_mainly_infiniband ? Transport::ethernet : Transport::infiniband;
    const std::string other_name = fmt::format("{}-{}", name, name_of(other));
    listing.transport_of[other_name] = other;
    for (std::size_t i = 0; i < listing.cables.size(); ++i) {
      if (is_infiniband[i] == !is_mainly_infiniband && plane_of(listing.cables[i]) == name)
        listing.cables[i].plane = other_name;
    }
    listing.notes.push_back(
        fmt::format("there are both InfiniBand and Ethernet switches, so {} of plane {} form plane {}",
                    counted(is_mainly_infiniband ? counts.ethernet : counts.infiniband, "cable"), name, other_name));
  }
}

// The first vendor's OS in the catalogue that names its ports in this style.
Os os_with_style(PortStyle style) {
  for (const OsTraits& each : kOsTraits) {
    if (!each.lldp_word.empty() && style_of(switch_port_name(each.os, 0)) == style) return each.os;
  }
  return Os::none;
}

Os os_from(const DeviceClues& clues, bool is_infiniband, bool any_port_zero) {
  using enum PortStyle;
  if (is_infiniband) return Os::infiniband;
  if (clues.count({swp}) > 0) return os_with_style(swp);
  if (clues.count({cage_and_lane}) > 0) return os_with_style(cage_and_lane);
  // Ethernet8 may also be cage 8, written without its lane. Only an OS that numbers the lanes has an Ethernet0.
  if (clues.count({switch_lane}) > 0) return os_with_style(any_port_zero ? switch_lane : cage_and_lane);
  return clues.count({other_switch}) > 0 ? Os::none : Os::linux;
}

// Leaves are the switches that have hosts. In a sheet without hosts, they are the switches with fewer cables than each
// of their neighbours. The other tiers follow from the distance to a leaf.
void assign_tiers(Listing& listing, const std::vector<DeviceClues>& clues) {
  const auto is_host = [&](std::size_t device) { return listing.devices[device].role == Role::host; };
  std::vector<int> tier(clues.size());
  std::vector<std::size_t> queue;
  const auto mark_leaves = [&](const auto& is_leaf) {
    for (std::size_t i = 0; i < clues.size(); ++i) {
      if (is_host(i) || !is_leaf(i, clues[i].neighbours)) continue;
      tier[i] = 1;
      queue.push_back(i);
    }
  };
  mark_leaves([&](std::size_t i, const auto& near) {
    const auto role = listing.devices[i].role;
    return role ? role == Role::leaf : std::ranges::any_of(near, is_host);
  });
  if (queue.empty()) {
    mark_leaves([&](std::size_t /*i*/, const auto& near) {
      return std::ranges::all_of(near, [&](std::size_t other) { return clues[other].neighbours.size() > near.size(); });
    });
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const std::size_t other : clues[queue[next]].neighbours) {
      if (is_host(other) || tier[other] != 0) continue;
      tier[other] = tier[queue[next]] + 1;
      queue.push_back(other);
    }
  }
  for (std::size_t i = 0; i < clues.size(); ++i) {
    if (!listing.devices[i].role) listing.devices[i].role = static_cast<Role>(std::clamp(tier[i], 1, 3));
  }
}

void apply_patterns(Listing& listing, const std::vector<std::string>& patterns, bool is_switch) {
  for (const auto& pattern : patterns) {
    bool found = false;
    for (ListedDevice& device : listing.devices) {
      if (!matches_wildcard(lowercase(device.name), lowercase(pattern))) continue;
      found = true;
      device.is_switch = is_switch;
      if (is_switch == (device.role == Role::host)) device.role.reset();
    }
    if (!found)
      listing.mistakes.add(is_switch ? "--switches" : "--hosts", 0, fmt::format("no device is named {}", pattern));
  }
}

}  // namespace

void guess_devices(Listing& listing, const ImportOptions& options) {
  apply_patterns(listing, options.hosts, false);
  apply_patterns(listing, options.switches, true);
  const auto clues = clues_in(listing);
  std::vector<bool> is_stated(clues.size());
  for (std::size_t i = 0; i < clues.size(); ++i) {
    ListedDevice& device = listing.devices[i];
    is_stated[i] = device.is_switch.has_value() || device.role.has_value();
    if (!device.is_switch)
      device.is_switch = device.role ? std::optional(device.role != Role::host) : looks_like_switch(device, clues[i]);
  }
  guess_from_neighbours(listing, clues);
  doubt_weak_switches(listing, clues, is_stated);
  guess_transports(listing, options, clues);
  std::vector<bool> is_infiniband(clues.size());
  for (const ListedCable& cable : listing.cables) {
    if (listing.transport_of.at(cable.plane.empty() ? options.plane : cable.plane) != Transport::infiniband) continue;
    for (const Port& end : cable.ends) is_infiniband[index_of(end.device)] = true;
  }
  const bool any_port_zero = std::ranges::any_of(clues, [](const auto& each) { return each.has_port_zero; });
  for (std::size_t i = 0; i < clues.size(); ++i) {
    ListedDevice& device = listing.devices[i];
    if (device.is_switch == false) {
      device.role = Role::host;
      if (device.os != Os::none) device.os = Os::linux;
      continue;
    }
    if (!device.role && role_in(device.name) != Role::host) device.role = role_in(device.name);
    // --os cannot mean the InfiniBand switches of a plan that also has Ethernet.
    const bool takes_given_os = !is_infiniband[i] || listing.transport_of.size() == 1 || options.os == Os::none;
    if (options.os && takes_given_os) device.os = options.os;
    if (!device.os) device.os = os_from(clues[i], is_infiniband[i], any_port_zero);
  }
  assign_tiers(listing, clues);
}

}  // namespace starctl
