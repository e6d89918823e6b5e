#pragma once

#include <sys/types.h>

#include "core/result.h"

namespace starctl::lab {

// Gives a new user namespace 65,536 users and groups, which sshd, FRR and lldpd need to drop their privileges.
// For root they are the machine's own; anyone else becomes root there, with subordinate ids for the rest.
Outcome map_ids(pid_t process);

Error not_allowed(const std::string& step);

}  // namespace starctl::lab
