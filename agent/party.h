#pragma once

#include "agent/group.h"

namespace starctl::agent {

using Party = Group;  // soak.cpp still uses this name

}  // namespace starctl::agent
