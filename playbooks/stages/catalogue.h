#pragma once

#include "playbooks/judge/stage.h"

namespace starctl {

using StageTypes = std::vector<const StageType*>;
const StageTypes& all_stage_types();

// Every check that starctl has, with those that stages keep in their own directories and those of a report.
std::vector<const CheckSpec*> all_check_specs();
std::vector<std::string> check_ids();

Stage login_stage();
// Reads the hosts once, without waiting to sample their counters.
Stage host_checks_stage(std::string name);

// A Markdown table.
std::string stage_support_matrix();

}  // namespace starctl
