#pragma once

#include "devices/isolation.h"

// How devices differ from their planned settings, and what was done about it.
namespace starctl {

// A device's settings are made in this order. It is read again after `preparation`, which uncovers others.
enum class SettingStep : std::uint8_t { preparation, ports, addresses, queues, routing, tuning };

// What makes a setting outlast a reboot. The names are stored in the journal.
enum class Keeper : std::uint8_t { boot_script, frr, config_db, itself };
constexpr auto enum_names(Keeper /*tag*/) { return names("boot_script", "frr", "config_db", "itself"); }

using ConfigFields = std::map<std::string, std::string>;
using ConfigEntries = std::map<std::string, ConfigFields>;  // of SONiC's CONFIG_DB, by TABLE|KEY

struct Setting {
  std::string name;
  std::optional<std::string> from{};
  std::optional<std::string> to{};
  bool holds = false;
  SettingStep step = SettingStep::ports;
  // For root's shell. Each may be run twice.
  std::string command{};
  std::string undo{};
  Keeper keeper = Keeper::boot_script;
  std::string obstacle{};  // why starctl will not make it
  std::optional<PortId> port{};
  // The same as files, for a site's own tools.
  ConfigEntries entries{};
  std::vector<std::string> frr_lines{};

  bool is_due() const { return !holds && obstacle.empty(); }
};

struct DevicePlan {
  DeviceId device{};
  std::string name;
  std::vector<Setting> settings{};  // those that hold too
  std::optional<Error> unread{};
  std::vector<std::string> gaps{};  // stated settings that could not be read
  std::vector<std::string> notes{};
  std::string unknown_system{};  // why its release or routing mode is refused
  std::set<PortId> linked{};
  std::map<PortId, bool> sessions{};  // whether each is established

  std::vector<Setting> due(SettingStep last = SettingStep::tuning) const {
    std::vector<Setting> found;
    std::copy_if(settings.begin(), settings.end(), std::back_inserter(found),
                 [&](const Setting& each) { return each.is_due() && each.step <= last; });
    return found;
  }
};

enum class EditState : std::uint8_t { changing, restoring, kept, reverted, restored };
constexpr auto enum_names(EditState /*tag*/) { return names("changing", "restoring", "kept", "reverted", "restored"); }

// The settings that one device was given together, and keeps or loses together.
struct Edit {
  std::string device;
  std::string token;    // names its boot script
  std::string attempt;  // the last time that the device was told to make or to undo it
  std::uint32_t wave = 0;
  std::vector<Setting> settings{};
  EditState state = EditState::changing;
  std::string note{};

  bool is_under_way() const { return state < EditState::kept; }
};

// One `configure apply`.
struct Rollout {
  std::set<Guard> overrides{};
  std::vector<Edit> edits{};
  bool is_rolled_back = false;
  // The journal gives these.
  std::int64_t id = 0;
  std::string user{};
  WallTime began{};
};

struct EditReport {
  std::string device;
  std::uint32_t wave = 0;
  EditState state = EditState::changing;
  std::string note{};
};

struct ConfigureReport {
  ChangeEnd end = ChangeEnd::planned;
  std::string summary{};
  std::vector<DevicePlan> devices{};
  std::vector<EditReport> edits{};
  std::vector<Objection> refusals{};
  std::vector<Objection> overridden{};
  std::vector<std::string> notes{};
  bool is_incomplete = false;
};

}  // namespace starctl
