#pragma once

#include <string>
#include <vector>

#include "checks/check.h"

namespace starctl {

constexpr int kPlaybookVersion = 1;

enum class StageKind : std::uint8_t { login, checks, sweep };
constexpr auto enum_names(StageKind /*tag*/) { return names("login", "checks", "sweep"); }

struct Stage {
  std::string name;
  StageKind kind = StageKind::checks;
  std::vector<const Check*> checks{};
  SweepSettings sweep{};
};

struct Playbook {
  std::string name;
  std::vector<Stage> stages;
};

Result<Playbook> parse_playbook(const std::string& file, std::string_view text);

// A built-in playbook's name, or a file.
Result<Playbook> load_playbook(const std::string& name_or_path);

// With every check and setting spelt out, so that a later starctl replays it with these and not its own defaults.
std::string write_playbook(const Playbook& playbook);

}  // namespace starctl
