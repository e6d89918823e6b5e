#pragma once

#include "playbooks/playbook.h"

namespace starctl {

// Adds the waivers in the file that --waivers names. An empty name adds none.
Outcome add_waivers(const std::string& file, Playbook& playbook);

}  // namespace starctl
