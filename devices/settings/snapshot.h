#pragma once

#include <algorithm>

#include "core/protocol/capture.h"
#include "devices/settings/setting.h"
#include "evidence/cluster_facts.h"
#include "inventory/profiles/profile_file.h"

namespace starctl::configure {

enum class Family : std::uint8_t { ipv4, ipv6 };
constexpr auto enum_names(Family /*tag*/) { return names("ipv4", "ipv6"); }
inline Family family_of(const IpAddress& address) { return address.is_ipv6() ? Family::ipv6 : Family::ipv4; }
// `ip`, with the option that selects the family.
inline const char* ip_command(const IpAddress& like) { return like.is_ipv6() ? "ip -6" : "ip"; }

// What the inventory and its profiles plan for the whole cluster.
struct Intent {
  Intent(const Inventory& plan, const Profiles& all_profiles, std::set<CableId> isolated_cables = {});

  const Inventory& inventory;
  const Profiles& profiles;
  std::set<CableId> isolated;
  std::optional<PlaneId> only_plane{};
  bool enables_ports = false;  // also bring up the ports that have no address in the cable sheet

  std::vector<Priorities> pfc_priorities;       // by PlaneId, from the profiles of the plane's hosts
  std::vector<std::set<Family>> families;       // by PlaneId, of the addresses in the cable sheet
  std::map<DeviceId, DeviceId> duplicate_asns;  // leaves with the same ASN, which would reject each other's routes
};

struct ManagedPort {
  PortId id{};
  std::string name;        // as in the cable sheet
  LinkPort now;            // `now.name` is empty if the device has no such port
  std::string obstacle{};  // why starctl will not change this port
};

// One device as it was read, together with its plan. Settings are computed from this alone.
struct Snapshot {
  const Intent& intent;
  const ClusterFacts& cluster;
  DeviceId id{};
  std::optional<std::set<std::string>> access{};  // the interfaces that carry starctl's login
  std::vector<Captured> answers{};                // the output of the steps that read its settings
  std::map<std::string, std::string> files{};     // the first line of each file under /proc or /sys that was read
  std::vector<Setting> applied{};                 // the settings to roll back, in the order they were applied
  // The last seed that was read on each switch. After a wave, `cluster` has only that wave's devices.
  const std::map<DeviceId, std::string>* hash_seeds = nullptr;

  const Inventory& inventory() const { return intent.inventory; }
  const Device& device() const { return intent.inventory[id]; }
  const DeviceFacts& facts() const { return cluster[id]; }
  const Profile& profile() const { return intent.profiles.at(device().profile); }
  std::string answer(const std::string& step) const;  // empty if the step failed
  std::optional<std::string> file(const std::string& path) const;
  bool was_applied(const std::string& name) const { return std::ranges::count(applied, name, &Setting::name) > 0; }
};

// The device's planned Ethernet ports, except the isolated ones.
std::vector<ManagedPort> managed_ports(const Snapshot& snapshot);

// The interface's present state. Only the name is set if the interface does not exist.
LinkPort interface_named(const Snapshot& snapshot, const std::string& name);

// The kernel bond that the port belongs to, or null. Members that each have their own address are routed, not bonded.
const std::string* bond_of(const Snapshot& snapshot, const ManagedPort& port);
// The one address that the cable sheet has for the bond's members.
std::optional<InterfaceAddress> address_of_bond(const Snapshot& snapshot, const std::string& bond);

// Adds a setting of a port. Its name gets the port's name as a prefix, and it inherits the port's obstacle.
void add_to_port(const ManagedPort& port, Setting setting, std::vector<Setting>& settings);

// Adds a breakout mode, unless a port of that physical connector (cage) is isolated or is outside the selected plane.
void add_breakout(const Snapshot& snapshot, const std::function<bool(const std::string& port)>& is_in_cage,
                  Setting setting, std::vector<Setting>& settings);

// The setting that writes a file under /proc or /sys. `now` is the file's present value.
Setting file_setting(std::string name, const std::string& path, const std::string& now, const std::string& value,
                     SettingStep step);
// The same, but empty if the device has no such file.
std::optional<Setting> file_setting(const Snapshot& snapshot, std::string name, const std::string& path,
                                    const std::string& value, SettingStep step);

// A self-contained command that runs an embedded script. Its arguments can be appended, each after a space.
std::string script_command(std::string_view script);

// The addresses separated by spaces, or nothing if there are none.
std::optional<std::string> addresses_text(const std::vector<InterfaceAddress>& addresses);

}  // namespace starctl::configure
