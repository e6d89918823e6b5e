#pragma once

#include <memory>

#include "devices/settings/later_changes.h"
#include "devices/settings/planned_settings.h"

// What the operating systems that are configured by a confirmed commit have in common.
namespace starctl::configure {

// As `managed_ports`, but the ports of a virtual switch are marked as virtual.
std::vector<ManagedPort> switch_ports(const Snapshot& snapshot);

// The interfaces that carry starctl's requests to the API. Empty if that cannot be told.
std::optional<std::set<std::string>> api_access(const Snapshot& snapshot);

// A port without a link does not show its speed or FEC, so the configured values count there. They are empty if the
// switch chooses them.
void use_configured_link(const Snapshot& snapshot, const ManagedPort& port, std::optional<Speed> speed,
                         std::optional<Fec> fec, PortSettings& wants);

// As `port_settings_of`, but with `_` in the description for what one of these switches would refuse or misread.
PortSettings api_port_settings(const Snapshot& snapshot, const ManagedPort& port, const std::string& description);

// Whether the port has a planned address, or an unnumbered BGP session.
bool is_routed(const Snapshot& snapshot, const ManagedPort& port);
bool is_unnumbered(const Snapshot& snapshot, const ManagedPort& port);

// A mode such as 2x400G.
struct Breakout {
  unsigned legs = 1;
  std::optional<Speed> speed{};  // of each leg
};
std::optional<Breakout> parse_breakout(std::string_view mode);

// The loopback, or else the switch's first IPv4 address in the cable sheet.
std::optional<Ipv4> router_id_of(const Snapshot& snapshot);
constexpr const char* kNoRouterId = "BGP needs a router id: set the switch's `loopback` in the inventory";

// The settings that announce the hosts' networks and the loopback. `write` adds `matches` and the commands.
void add_networks(const Snapshot& snapshot, const std::function<void(const InterfaceAddress&, Setting&)>& write,
                  std::vector<Setting>& settings);

// `before` is the peer's configured AS, which may also be "external".
Setting peer_setting(const PlannedPeer& peer, const std::optional<std::string>& before);
// The description that marks a peer as starctl's own.
std::string peer_description(const PlannedPeer& peer);
// Whether starctl added this peer, for a cable whose addresses have changed since.
bool is_stale_peer(const Snapshot& snapshot, std::string_view peer, std::string_view description);

// The number of equal paths that BGP should be able to use.
std::size_t wanted_paths(const Snapshot& snapshot);

// A copy of a switch's configuration, on which a rollback is tried out.
class ConfigurationCopy {
 public:
  virtual ~ConfigurationCopy() = default;

  // Whether the command would change nothing.
  virtual bool holds(const std::string& command) const = 0;
  // What the setting's undo would remove or break, apart from what its command wrote.
  virtual std::vector<std::string> dependents_of(const Setting& made) const = 0;
  // The addresses of BGP peers and of the next hops of static routes, each with a description.
  virtual std::vector<std::pair<IpAddress, std::string>> next_hops() const = 0;
  virtual void undo(const Setting& made) = 0;
};
PresentValueReader present_values_in(std::shared_ptr<ConfigurationCopy> copy);

// Whether a commit that the switch no longer remembers was kept. It took effect completely or not at all, but somebody
// may have changed a few of its settings since.
bool was_kept(const ConfigurationCopy& now, const std::vector<std::string>& commands);

// `bgp` starts with the instance's own setting. Whatever blocks the instance blocks all that follows it.
void add_bgp_instance(const Snapshot& snapshot, std::vector<Setting> bgp, std::vector<Setting>& settings);

}  // namespace starctl::configure
