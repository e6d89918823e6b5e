#include "inventory/import/set_apart.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "inventory/cabling/name_clues.h"
#include "inventory/spelling.h"

namespace starctl {
namespace {

class CablePurposes {
 public:
  CablePurposes(const Listing& listing, const ImportOptions& options)
      : options_(options), of_devices_(listing.devices.size()), traits_(listing.devices.size()) {
    for (std::size_t i = 0; i < listing.devices.size(); ++i) {
      const ListedDevice& device = listing.devices[i];
      if (!matches_any_pattern(device, options.hosts) && !matches_any_pattern(device, options.switches))
        of_devices_[i] = device.aside ? device.aside : purpose_of_device(device.name);
    }
    for (const ListedCable& cable : listing.cables) {
      for (std::size_t side = 0; side < 2; ++side) {
        const PortTraits& port = traits_of_port(cable.ends.at(side).name);
        DeviceTraits& own = traits_[index_of(cable.ends.at(side).device)];
        own.has_switch_ports = own.has_switch_ports || port.is_of_a_switch;
        own.has_eth_ports = own.has_eth_ports || port.is_later_eth;
        if (port.purpose == Aside::bmc) traits_[index_of(cable.ends.at(1 - side).device)].serves_bmcs = true;
      }
    }
    // mgmt01 may be a host of the fabric, but not if it has a switch's ports.
    for (std::size_t i = 0; i < listing.devices.size(); ++i) {
      const ListedDevice& device = listing.devices[i];
      if (!of_devices_[i] && traits_[i].has_switch_ports && device.ports_listed_as_host == 0 &&
          purpose_of_port(device.name) == Aside::management && !matches_any_pattern(device, options.hosts) &&
          !matches_any_pattern(device, options.switches))
        of_devices_[i] = Aside::management;
    }
  }

  std::optional<Aside> of(const ListedCable& cable) {
    const auto by_plane = of_kind(cable.plane.empty() ? options_.plane : cable.plane);
    std::optional<Aside> purpose;
    // "Management" gives way to any more exact reason.
    const auto consider = [&](std::optional<Aside> reason) {
      if (reason && (!purpose || purpose == Aside::management)) purpose = reason;
    };
    for (const Port& end : cable.ends) consider(traits_of_port(end.name).purpose);
    for (const Port& end : cable.ends) {
      const auto by_name = of_devices_[index_of(end.device)];
      if (by_name != Aside::power || !(is_adapter_port(end.name) || cable.speed >= kSlowestFabricLink))
        consider(by_name);
    }
    consider(of_kind(cable.network));
    consider(by_plane == Aside::management ? std::nullopt : by_plane);
    for (const Port& end : cable.ends) {
      const DeviceTraits& device = traits_[index_of(end.device)];
      const bool manages_switch =
          device.has_switch_ports && !device.has_eth_ports && traits_of_port(end.name).may_manage;
      if (manages_switch || (device.serves_bmcs && cable.speed && *cable.speed <= Speed{1000}))
        consider(Aside::management);
    }
    const bool has_own_plane = !cable.plane.empty() || by_plane == Aside::management;
    return purpose == Aside::management && has_own_plane ? std::nullopt : purpose;
  }

 private:
  struct PortTraits {
    std::optional<Aside> purpose{};
    bool is_of_a_switch = false;
    bool may_manage = false;    // on a switch, it is the management port
    bool is_later_eth = false;  // eth4, beside which eth0 is a port like any other
  };
  struct DeviceTraits {
    bool has_switch_ports = false;
    bool has_eth_ports = false;
    bool serves_bmcs = false;
  };

  const PortTraits& traits_of_port(const std::string& name) {
    const auto [known, is_new] = ports_.try_emplace(name);
    if (is_new)
      known->second = {purpose_of_port(name), is_ethernet_switch_style(style_of(name)), is_management_port(name),
                       name_pattern(name) == "eth#" && !is_management_port(name)};
    return known->second;
  }

  std::optional<Aside> of_kind(const std::string& kind) {
    const auto [known, is_new] = kinds_.try_emplace(kind);
    if (is_new) known->second = purpose_of_kind(kind);
    return known->second;
  }

  const ImportOptions& options_;
  std::vector<std::optional<Aside>> of_devices_;
  std::vector<DeviceTraits> traits_;
  std::unordered_map<std::string, PortTraits> ports_;
  std::unordered_map<std::string, std::optional<Aside>> kinds_;
};

}  // namespace

void set_apart_other_cables(Listing& listing, const ImportOptions& options) {
  CablePurposes purposes(listing, options);
  std::set<std::string> planes;
  std::erase_if(listing.cables, [&](const ListedCable& cable) {
    const auto purpose = purposes.of(cable);
    if (purpose) listing.set_apart(*purpose, cable);
    if (!purpose) planes.insert(cable.plane.empty() ? options.plane : cable.plane);
    return purpose.has_value();
  });
  for (const std::string& plane : planes) {
    if (purpose_of_kind(plane) == Aside::management && (planes.size() > 1 || !options.transport))
      listing.transport_of[plane] = Transport::ethernet;
  }
}

void name_planes_by_network(Listing& listing) {
  const auto lacks_network = [](const ListedCable& cable) { return cable.network.empty() || !cable.plane.empty(); };
  if (std::ranges::all_of(listing.cables, lacks_network)) return;
  std::vector<std::set<std::string>> networks(listing.devices.size());
  std::set<std::string> all;
  for (const ListedCable& cable : listing.cables) {
    all.insert(lowercase(cable.network));
    for (const Port& end : cable.ends) networks[index_of(end.device)].insert(lowercase(cable.network));
  }
  // A host is in several networks, but then no cable has such a device at both ends.
  const auto is_in_several = [&](const Port& end) { return networks[index_of(end.device)].size() > 1; };
  const auto is_named_switch = [&](const Port& end) {
    return is_in_several(end) && names_a_switch(listing[end.device].name);
  };
  const auto mixes = [&](const ListedCable& cable) {
    return std::ranges::all_of(cable.ends, is_in_several) || std::ranges::any_of(cable.ends, is_named_switch);
  };
  if (all.size() < 2) return;
  if (std::ranges::any_of(listing.cables, mixes) || std::ranges::any_of(listing.cables, lacks_network)) {
    listing.notes.emplace_back(
        "the network column is not used for planes: some rows have none, or a switch is in two networks");
    return;
  }
  for (ListedCable& cable : listing.cables) cable.plane = lowercase(cable.network);
}

}  // namespace starctl
