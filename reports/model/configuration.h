#pragma once

#include "devices/isolation.h"
#include "devices/settings/setting.h"

// What `configure` did to each device, as the journal stores it and the report shows it.
namespace starctl {

enum class EditState : std::uint8_t { changing, restoring, kept, reverted, restored };
constexpr auto enum_names(EditState /*tag*/) { return names("changing", "restoring", "kept", "reverted", "restored"); }

// Settings that are applied to one device together. They are all kept, or all reverted.
struct Edit {
  std::string device;
  std::string token;       // the name of its boot script
  std::string attempt{};   // the token of the latest attempt to apply or undo it
  std::uint32_t wave = 0;  // devices are changed in groups, called waves
  std::vector<Setting> settings{};
  EditState state = EditState::changing;
  std::string note{};

  bool is_under_way() const { return state == EditState::changing || state == EditState::restoring; }
};

// One `configure apply`.
struct Rollout {
  std::set<Guard> overrides{};
  std::vector<Edit> edits{};
  bool is_rolled_back = false;
  // The journal fills these in.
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
