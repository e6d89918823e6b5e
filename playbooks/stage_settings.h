#pragma once

#include <string>
#include <vector>

#include "core/formats/yaml_section.h"
#include "playbooks/playbook.h"

namespace starctl {

// The keys of a stage beside its name, kind and checks.
std::vector<std::string> stage_setting_keys();
// Reads those that are there, whatever the stage's kind.
void read_stage_settings(const YamlSection& entry, Stage& stage);
void refuse_foreign_settings(const YamlSection& entry, const Stage& stage);
// Its own, as lines of a playbook.
std::string stage_settings_text(const Stage& stage);

}  // namespace starctl
