#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "playbooks/judge/plan.h"
#include "playbooks/stages/catalogue.h"

namespace starctl {

constexpr int kPlaybookVersion = 1;

// A run's own copy lacks the stages that were skipped, and with them the use of some of its checks.
enum class PlaybookOrigin : std::uint8_t { user, run };

Result<Playbook> parse_playbook(const std::string& file, std::string_view text,
                                PlaybookOrigin origin = PlaybookOrigin::user,
                                const StageTypes& types = all_stage_types());

// A built-in playbook's name, or a file.
Result<Playbook> load_playbook(const std::string& name_or_path, PlaybookOrigin origin = PlaybookOrigin::user);

// Gives every stage these settings, by their keys in a playbook. A blank one changes nothing.
Outcome override_settings(const std::map<std::string, std::string>& settings, Playbook& playbook);

// With every check and setting spelt out, so that a later starctl replays it with these and not its own defaults.
std::string write_playbook(const Playbook& playbook);

// A stage's settings, as YAML; empty if it has none.
std::string write_stage_settings(const Stage& stage);

std::vector<std::string> known_check_ids(const Playbook& playbook);  // starctl's, and its own
StageRecordTypes record_types_of(const Playbook& playbook);

// Takes the named stages out. The first cannot be.
Outcome skip_stages(const std::vector<std::string>& names, Playbook& playbook);

}  // namespace starctl
