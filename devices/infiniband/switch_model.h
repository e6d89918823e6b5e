#pragma once

#include "evidence/subnet_facts.h"

namespace starctl {

// The model in a managed switch's description, or else the name of the switch's chip. Empty if neither is known.
std::string infiniband_switch_model(const SubnetNode& node);

}  // namespace starctl
