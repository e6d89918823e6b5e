#pragma once

#include "configure/host_network.h"
#include "evidence/network_facts.h"

// A network manager sets a port up again after a flap and at boot, from its own configuration. These types describe
// that configuration for one port, and a change to it. The commands call the functions of network_managers.sh.
//
// netplan only writes files for one of two backends. So a port is always read from its backend, which also shows the
// netplan definition that the port's configuration came from.
namespace starctl::configure {

enum class Backend : std::uint8_t { networkd, network_manager };

constexpr int kSavedRulePriority = 32000;  // just before the main table's rule

struct SavedPort {
  Backend backend{};
  std::string text{};        // networkd's file, or what nmcli shows of the profile
  std::string netplan_id{};  // empty if netplan did not write it
  bool is_shared = false;    // it may match other ports too
  bool is_matched_by_name = false;
  bool is_temporary = false;  // it is in /run, and neither netplan nor starctl put it there
  bool starts_at_boot = true;
  bool is_automatic = false;       // the DHCP profile that NetworkManager makes by itself
  std::set<Family> needs_lease{};  // NetworkManager fails the profile if DHCP, or a router, gives it no address
  std::optional<Mtu> mtu{};
  std::vector<InterfaceAddress> addresses{};
  std::vector<RoutingRule> rules{};
  std::set<std::string> route_tables{};
  std::string bond{};  // that the port is a member of: its name, or the UUID of its profile
};

// What must be added to one interface's saved configuration.
struct PortChange {
  std::string name;               // of the interface
  std::string type = "ethernet";  // or the kernel's DEVTYPE, such as bond or vlan
  std::optional<SavedPort> saved{};
  bool starts = false;  // it must start at boot, and does not yet
  bool copies = false;  // its configuration is temporary, and needs a copy in /etc
  std::optional<Mtu> mtu{};
  std::optional<InterfaceAddress> address{};
  bool replaces_addresses = false;  // the saved addresses of that family go, and with them their routes and rules
  bool stops_dhcp = false;          // for that family
  bool has_lease = false;           // of IPv4
  std::optional<RailRoutes> routes{};
  std::string joins{};  // a bond

  bool is_empty() const { return !starts && !copies && !mtu && !address && !routes && joins.empty(); }
  bool is_new_bond() const { return type == "bond" && !saved; }
};

// A port, or a bond followed by all its members.
using LinkChange = std::vector<PortChange>;

struct ManagerCommands {
  std::vector<std::string> apply{};
  std::vector<std::string> undo{};
};

std::string shell_call(const std::vector<std::string>& words);
// The text of a file that starctl wrote, or "".
std::string own_file(const Snapshot& snapshot, const std::string& path);

bool is_networkd_running(const Snapshot& snapshot);
std::optional<SavedPort> saved_by_networkd(const Snapshot& snapshot, const std::string& interface);
// False if networkd does not start at boot, or if a file with Unmanaged=yes may be meant for the interface.
bool networkd_may_take(const Snapshot& snapshot, const std::string& interface);
// Why networkd must not be told to read its files again, or "".
std::string networkd_obstacle(const Snapshot& snapshot);
std::string networkd_file_path(const std::string& name);
ManagerCommands networkd_commands(const Snapshot& snapshot, const LinkChange& link);

bool is_managed_by_nm(const Snapshot& snapshot, const std::string& interface);
std::optional<SavedPort> saved_by_nm(const Snapshot& snapshot, const std::string& interface);
std::string nm_uuid_of(const SavedPort& saved);
std::string nm_rule_for(const RailRoutes& routes);
int nm_priority_for(const PortChange& port);
// Why the ports must not get new profiles, or "".
std::string nm_obstacle(const Snapshot& snapshot, const LinkChange& link);
// `by` is "id" or "uuid".
std::string nm_start_command(const PortChange& port, const char* by, const std::string& profile);
// Starts the profiles that the ports had before the change.
std::vector<std::string> nm_restart_commands(const LinkChange& link);
ManagerCommands nm_commands(const LinkChange& link);

std::string netplan_file_path(const std::string& name);
// Empty if netplan does not own the ports, or if a later file cannot express the change.
std::optional<ManagerCommands> netplan_commands(const Snapshot& snapshot, Backend backend, const LinkChange& link);

}  // namespace starctl::configure
