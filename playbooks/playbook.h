#pragma once

#include <string>
#include <vector>

#include "playbooks/judge/plan.h"
#include "playbooks/stages/catalogue.h"

namespace starctl {

constexpr int kPlaybookVersion = 1;

// A run's copy of its playbook has no skipped stages, so it may define checks that no stage runs.
enum class PlaybookOrigin : std::uint8_t { user, run };

Result<Playbook> parse_playbook(const std::string& file, std::string_view text,
                                PlaybookOrigin origin = PlaybookOrigin::user,
                                const StageTypes& types = all_stage_types());

// Reads one item of a list of stages, outside a playbook. Empty if it names no kind of stage.
std::optional<Stage> read_stage(const YamlSection& top, const YamlNode& node);

// Loads a built-in playbook by its name, or a file.
Result<Playbook> load_playbook(const std::string& name_or_path, PlaybookOrigin origin = PlaybookOrigin::user);

// Applies the settings to every stage. The keys are those of a playbook. An empty value changes nothing.
Outcome override_settings(const std::map<std::string, std::string>& settings, Playbook& playbook);

// Writes every check and setting explicitly, so that a later starctl does not replay the run with other defaults.
std::string write_playbook(const Playbook& playbook);

// A stage's settings, as YAML; empty if it has none.
std::string write_stage_settings(const Stage& stage);

std::vector<std::string> known_check_ids(const Playbook& playbook);  // built-in and site checks
StageRecordTypes record_types_of(const Playbook& playbook);

// Removes the named stages. The first stage cannot be removed.
Outcome skip_stages(const std::vector<std::string>& names, Playbook& playbook);

}  // namespace starctl
