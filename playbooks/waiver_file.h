#pragma once

#include "playbooks/playbook.h"

namespace starctl {

// Those of --waivers; a blank name adds none.
Outcome add_waivers(const std::string& file, Playbook& playbook);

}  // namespace starctl
