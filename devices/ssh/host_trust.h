#pragma once

#include <string>
#include <vector>

#include "devices/ssh/route.h"

namespace starctl::ssh {

// Accepts a known key, and a new one where that is allowed. A changed or revoked key is always refused.
Outcome check_host_key(const Route& route, const HostKey& key);

// The types of key that known_hosts has for the host. Asking for those first spares it from showing another.
std::vector<std::string> known_key_types(const Route& route, bool thorough);

// The remedies, which do not depend on which client found the problem.
Error unknown_host_key();
Error changed_host_key();

}  // namespace starctl::ssh
