#include "inventory/cabling/guesses.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/text.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

enum class PortStyle : std::uint8_t {
  unknown,
  host,
  infiniband_host,
  numbered,     // 17
  director,     // L01/U1/P5, on a modular InfiniBand switch
  switch_lane,  // Ethernet8
  swp,
  cage_and_lane,  // Ethernet3/1
  other_switch
};

PortStyle style_of(std::string_view port) {
  const std::string key = port_key(port);
  const std::string letters = key.substr(0, key.find_first_of("0123456789"));
  const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](auto start) { return letters.starts_with(start); });
  };
  if (matches_wildcard(key, "l*/u*/*")) return PortStyle::director;
  if (letters.empty()) return PortStyle::numbered;
  if (letters == "swp") return PortStyle::swp;
  if (letters == "etp" || letters == "et")
    return contains(key, "/") ? PortStyle::cage_and_lane : PortStyle::switch_lane;
  if (starts_with_any({"mlx", "ib", "hca", "qib", "hfi"})) return PortStyle::infiniband_host;
  if (starts_with_any({"rail", "en", "nic", "bond", "rdma", "gpu", "slot", "roce"})) return PortStyle::host;
  return contains(key, "/") ? PortStyle::other_switch : PortStyle::unknown;
}

struct DeviceClues {
  std::map<PortStyle, std::size_t> styles{};
  std::vector<std::size_t> neighbours{};
  bool has_port_zero = false;  // a port's name ends like Ethernet0

  std::size_t count(std::initializer_list<PortStyle> wanted) const {
    std::size_t total = 0;
    for (const PortStyle style : wanted) total += styles.contains(style) ? styles.at(style) : 0;
    return total;
  }
};

std::vector<DeviceClues> clues_in(const Listing& listing) {
  std::vector<DeviceClues> clues(listing.devices.size());
  std::unordered_map<std::string_view, PortStyle> styles;
  for (const ListedCable& cable : listing.cables) {
    for (std::size_t side = 0; side < 2; ++side) {
      const Port& end = cable.ends.at(side);
      const auto [style, is_new] = styles.try_emplace(end.name);
      if (is_new) style->second = style_of(end.name);
      DeviceClues& own = clues[index_of(end.device)];
      ++own.styles[style->second];
      own.neighbours.push_back(index_of(cable.ends.at(1 - side).device));
      own.has_port_zero = own.has_port_zero || end.name.ends_with("t0");
    }
  }
  return clues;
}

bool looks_like_switch(const ListedDevice& device, const DeviceClues& clues) {
  using enum PortStyle;
  constexpr std::size_t kMostPortsOfAHost = 18;
  const std::size_t of_host = clues.count({host, infiniband_host});
  const std::size_t of_switch = clues.count({director, switch_lane, swp, cage_and_lane, other_switch});
  if (of_host != of_switch) return of_switch > of_host;
  if (const auto role = role_in(device.name)) return role != Role::host;
  const std::string name = lowercase(device.name);
  return contains(name, "sw") || clues.neighbours.size() > kMostPortsOfAHost || clues.count({numbered}) > 0;
}

// The first vendor's OS in the catalogue that names its ports in this style.
Os os_with_style(PortStyle style) {
  for (const OsTraits& each : kOsTraits) {
    if (!each.lldp_word.empty() && style_of(switch_port_name(each.os, 0)) == style) return each.os;
  }
  return Os::none;
}

Os os_from(const DeviceClues& clues, Transport transport, bool any_port_zero) {
  using enum PortStyle;
  if (transport == Transport::infiniband) return Os::infiniband;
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

std::optional<Role> role_in(std::string_view words) {
  std::string plain = " " + lowercase(words) + " ";
  for (char& letter : plain) letter = letter >= 'a' && letter <= 'z' ? letter : ' ';
  for (const auto& [word, role] : {std::pair("superspine", Role::core),
                                   {"super spine", Role::core},
                                   {"spine", Role::spine},
                                   {"leaf", Role::leaf},
                                   {" tor ", Role::leaf},
                                   {" agg ", Role::spine},
                                   {"core ", Role::core},
                                   {"server", Role::host},
                                   {"host", Role::host},
                                   {"gpu", Role::host},
                                   {"node", Role::host},
                                   {"dgx", Role::host},
                                   {"hgx", Role::host}}) {
    if (contains(plain, word)) return role;
  }
  return std::nullopt;
}

Transport guess_transport(const Listing& listing) {
  using enum PortStyle;
  constexpr std::size_t kCablesToSample = 5000;
  DeviceClues all;
  for (std::size_t i = 0; i < listing.cables.size(); i += 1 + listing.cables.size() / kCablesToSample) {
    for (const Port& end : listing.cables[i].ends) ++all.styles[style_of(end.name)];
  }
  const bool has_ethernet_names = all.count({switch_lane, swp, cage_and_lane, other_switch}) > 0;
  return !has_ethernet_names && all.count({infiniband_host, director}) > 0 ? Transport::infiniband : Transport::roce;
}

void guess_devices(Listing& listing, const ImportOptions& options, Transport transport) {
  apply_patterns(listing, options.hosts, false);
  apply_patterns(listing, options.switches, true);
  const auto clues = clues_in(listing);
  const bool any_port_zero = std::ranges::any_of(clues, [](const auto& each) { return each.has_port_zero; });
  for (std::size_t i = 0; i < clues.size(); ++i) {
    ListedDevice& device = listing.devices[i];
    const bool is_switch =
        device.is_switch.value_or(device.role ? device.role != Role::host : looks_like_switch(device, clues[i]));
    if (!is_switch) {
      device.role = Role::host;
      if (device.os != Os::none) device.os = Os::linux;
      continue;
    }
    if (!device.role && role_in(device.name) != Role::host) device.role = role_in(device.name);
    device.os = options.os.value_or(device.os.value_or(os_from(clues[i], transport, any_port_zero)));
  }
  assign_tiers(listing, clues);
}

}  // namespace starctl
