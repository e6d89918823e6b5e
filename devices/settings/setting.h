#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "inventory/inventory.h"

namespace starctl {

// Settings are applied in this order. The device is read again after `preparation`, which can reveal more settings.
enum class SettingStep : std::uint8_t { preparation, ports, addresses, queues, routing, tuning };

// What makes a setting survive a reboot. `config_db` is the switch's own saved configuration, and `itself` is for a
// command that writes a file. `commit` is for a switch that is changed and saved through its API, where the commands
// are in the switch's own language. The names are stored in the journal.
enum class Persistence : std::uint8_t { boot_script, frr, config_db, itself, commit };
constexpr auto enum_names(Persistence /*tag*/) { return names("boot_script", "frr", "config_db", "itself", "commit"); }

using ConfigFields = std::map<std::string, std::string>;
using ConfigEntries = std::map<std::string, ConfigFields>;  // of a configuration database, by TABLE|KEY

// One value on a device, and how to change it. The journal stores the name, both values and both commands. A rollback
// compares them with a new plan, so rewording them breaks the rollback of an earlier apply.
struct Setting {
  std::string name;
  std::optional<std::string> from{};  // the value before the change
  std::optional<std::string> to{};    // the planned value
  bool matches = false;               // the device already has the planned value
  SettingStep step = SettingStep::ports;
  // Root's shell runs these two, unless `keeper` is `commit`. Each must be safe to run twice.
  std::string command{};
  std::string undo{};
  Persistence keeper = Persistence::boot_script;
  std::string obstacle{};  // why starctl will not apply it
  std::optional<PortId> port{};
  // The setting as it appears in the files of `configure plan -o`.
  ConfigEntries entries{};
  std::vector<std::string> frr_lines{};

  bool is_due() const { return !matches && obstacle.empty(); }
};

inline bool any_kept_by(const std::vector<Setting>& settings, Persistence keeper) {
  return std::ranges::any_of(settings, [&](const Setting& each) { return each.keeper == keeper; });
}

struct DevicePlan {
  DeviceId device{};
  std::string name;
  std::vector<Setting> settings{};  // including those that already match
  std::optional<Error> unread{};    // why the device could not be read
  std::vector<std::string> gaps{};  // planned settings that could not be read
  std::vector<std::string> notes{};
  std::string unknown_system{};       // why its release or routing mode is refused
  bool has_factory_files = false;     // its network files have nothing yet, so the switch's API may replace them
  std::set<PortId> linked{};          // the ports whose link is up
  std::map<PortId, bool> sessions{};  // whether each BGP session is established

  std::vector<Setting> due(SettingStep last = SettingStep::tuning) const {
    auto found = settings;
    std::erase_if(found, [&](const Setting& each) { return !each.is_due() || each.step > last; });
    return found;
  }

  const Setting* find(std::string_view setting) const {
    const auto found = std::ranges::find(settings, setting, &Setting::name);
    return found == settings.end() ? nullptr : &*found;
  }
};

}  // namespace starctl
