#pragma once

#include <string>
#include <vector>

#include "devices/ssh/route.h"

namespace starctl::ssh {

// Accepts a known key, and a new one where that is allowed. A changed or revoked key is always refused.
Outcome check_host_key(const Route& route, const HostKey& key);

// The key types that known_hosts has for the host. Asking for these first makes the host present a known key.
std::vector<std::string> known_key_types(const Route& route, bool thorough);

// Errors shared by the built-in client and --via ssh.
Error login_refused(std::string message);
Error unknown_host_key();
Error changed_host_key(std::string_view file = "known_hosts");

}  // namespace starctl::ssh
