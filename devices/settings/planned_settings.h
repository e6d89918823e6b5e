#pragma once

#include "devices/settings/snapshot.h"

namespace starctl::configure {

// These functions compare a device with its plan. The settings that they return have no commands yet: each operating
// system adds its own.

struct PortSettings {
  std::optional<Setting> speed{};
  std::optional<Setting> fec{};
  std::optional<Setting> mtu{};
  std::optional<Setting> description{};
  std::optional<Setting> state{};
  std::optional<Setting> address{};

  std::vector<Setting> all() const;
};
// `description` is the port's present description. Pass nothing to leave it unmanaged.
PortSettings port_settings_of(const Snapshot& snapshot, const ManagedPort& port,
                              const std::optional<std::string>& description);
// The port's addresses of the other family are not part of the setting.
Setting address_setting(const InterfaceAddress& wanted, const LinkPort& port);

// Returns true if the device lacks the port. It then adds a blocked setting, unless a breakout may create the port.
bool add_if_absent(const Snapshot& snapshot, const ManagedPort& port, std::vector<Setting>& settings);
// Adds a blocked setting that shows the modes, by cage, with which the switch would have the planned ports that it
// lacks. They are only proposed, because a mistyped port in a sheet must not split a cage.
void propose_breakouts(const std::map<std::string, std::string>& modes, std::vector<Setting>& settings);

// The QoS settings of a RoCE port, from its plane and its device's profile.
struct QueueSettings {
  Dscp dscp = Plane::kUsualDscp;
  std::uint64_t priority = Plane::kUsualPriority;
  Priorities paused{};           // the priorities that have PFC once `pfc` is applied
  std::optional<Setting> map{};  // DSCP to priority
  std::optional<Setting> pfc{};
  std::optional<Setting> ecn{};       // on switches only
  std::optional<Setting> watchdog{};  // on switches only

  std::vector<Setting> all() const;
};
QueueSettings queue_settings_of(const Snapshot& snapshot, const ManagedPort& port, const PortQos& now);
bool has_queues(const Snapshot& snapshot, const ManagedPort& port);
inline bool has_traffic_class(const Plane& plane) { return plane.qos || plane.dscp; }
std::string priority_list(const Priorities& priorities);

struct PlannedPeer {
  ManagedPort port;
  std::optional<IpAddress> own;      // this switch's address on the link
  std::optional<IpAddress> address;  // the peer's; both are empty for an unnumbered session
  std::optional<Asn> asn;
  std::string name;
  std::set<Family> families;  // of the routes that the session carries

  // What BGP calls the peer: its address, or else the interface.
  std::string id() const { return address ? to_string(*address) : port.now.name.empty() ? port.name : port.now.name; }
};
// One BGP peer for each inter-switch link that has an address at both ends in the cable sheet, or is unnumbered.
std::vector<PlannedPeer> planned_peers(const Snapshot& snapshot);
// The address families that the switch must route: those of its planes' addresses.
std::set<Family> routed_families(const Snapshot& snapshot);
// Why BGP cannot work as planned, or "". It becomes the `obstacle` of every BGP setting.
std::string bgp_obstacle(const Snapshot& snapshot);
// Whether this switch has the same ECMP hash seed as a neighbour in another tier.
bool shares_hash_seed(const Snapshot& snapshot);

}  // namespace starctl::configure
