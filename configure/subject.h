#pragma once

#include "checks/finding.h"
#include "core/protocol/capture.h"
#include "evidence/cluster_facts.h"
#include "inventory/profiles/profile_file.h"
#include "reports/model/configuration.h"

// What the planners of each kind of setting share. They are pure.
namespace starctl::configure {

// What the inventory and its profiles ask of the whole cluster.
struct Intent {
  Intent(const Inventory& plan, const Profiles& all_profiles, std::set<CableId> isolated_cables = {});

  const Inventory& inventory;
  const Profiles& profiles;
  std::set<CableId> isolated;
  std::optional<PlaneId> only_plane{};
  bool raises_ports = false;  // also those for which the sheet gives no address

  std::vector<Priorities> stated_priorities;  // by PlaneId, from its hosts' profiles
  std::map<DeviceId, DeviceId> asn_twins;     // leaves that would refuse each other's routes

  std::uint64_t priority_of(PlaneId plane) const;
};

struct ManagedPort {
  PortId id{};
  std::string name;  // the sheet's
  LinkPort now;
  std::string obstacle{};
};

// One device, as it was read.
struct Subject {
  const Intent& intent;
  const ClusterFacts& cluster;
  DeviceId id{};
  std::optional<std::set<std::string>> access{};  // the interfaces that carry starctl's login
  std::vector<Finding> findings{};                // of the tuning checks
  std::vector<Captured> answers{};                // to `state_steps`
  std::map<std::string, std::string> files{};     // first lines, from those answers
  std::vector<Setting> applied{};                 // by the apply that is being rolled back, in their order

  const Inventory& inventory() const { return intent.inventory; }
  const Device& device() const { return intent.inventory[id]; }
  const DeviceFacts& facts() const { return cluster[id]; }
  const Profile& profile() const { return intent.profiles.at(device().profile); }
  std::string answer(const std::string& step) const;  // blank where it failed
  std::optional<std::string> file(const std::string& path) const;
  bool was_applied(const std::string& setting) const;
};

// Its Ethernet ports in the plan, less the isolated. One that the device lacks has no `now.name`.
std::vector<ManagedPort> managed_ports(const Subject& subject);

// Names the setting after the port, and gives it the port's obstacle.
void add_on(const ManagedPort& port, Setting setting, std::vector<Setting>& settings);

// The same for a cage's mode. The cage is left alone if a port of it is isolated, or of another plane than was asked
// for.
void add_on_cage(const Subject& subject, const std::function<bool(const std::string& port)>& is_in_cage,
                 Setting setting, std::vector<Setting>& settings);

// For a file under /proc or /sys. Empty where the device has no such file.
std::optional<Setting> file_setting(const Subject& subject, std::string name, const std::string& path,
                                    const std::string& value, SettingStep step);

// A command that waits up to a minute for another to succeed.
std::string await_command(const std::string& condition);

InterfaceAddress network_of(InterfaceAddress address);

}  // namespace starctl::configure
