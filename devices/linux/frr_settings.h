#pragma once

#include "devices/settings/planned_settings.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

// BGP through FRR's vtysh. Linux switches and SONiC both use it.

// The steps that read FRR. Empty unless the switch has an `asn`, or BGP settings to roll back.
std::string frr_steps(const Snapshot& snapshot);

// The default VRF's BGP instance in FRR's running configuration.
struct BgpInstance {
  std::optional<Asn> asn{};
  std::vector<std::string> lines{};       // without the address families other than IPv4 unicast
  std::vector<std::string> ipv6_lines{};  // of IPv6 unicast
  std::vector<std::string> statements{};  // of all address families, without the lines that open or close a section

  // The rest of the first line with this prefix.
  std::optional<std::string> after(const std::string& start, Family family = Family::ipv4) const;
  std::optional<std::string> remote_as(const std::string& peer) const;
  bool is_active(const std::string& peer, Family family) const;  // whether routes of the family are exchanged with it
  std::set<std::string> neighbours() const;                      // addresses and interfaces
};
BgpInstance instance_in(const Snapshot& snapshot);

// Adds all BGP settings. `daemon` is the setting that starts bgpd, where the operating system does not do so itself.
void add_frr(const Snapshot& snapshot, const std::optional<Setting>& daemon, std::vector<Setting>& settings);
Setting daemon_setting(const Snapshot& snapshot);
// SONiC's CONFIG_DB has no table for these two: the `network` lines for the hosts' subnets, and an unnumbered peer.
void add_announcements(const Snapshot& snapshot, Persistence keeper, std::vector<Setting>& settings);
void add_neighbour(const Snapshot& snapshot, const BgpInstance& now, const PlannedPeer& peer, Persistence keeper,
                   std::vector<Setting>& settings);

bool is_frr_setting(const Setting& setting);
// Returns a reader for FRR's settings. For other settings it asks `other`, and then falls back to the present plan.
PresentValueReader with_frr_values(PresentValueReader other);

std::vector<std::string> frr_save_commands(const std::vector<Setting>& settings);
FilesByName frr_files(const Device& device, const std::vector<Setting>& settings);

}  // namespace starctl::configure
