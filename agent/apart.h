#pragma once

#include <string>
#include <vector>

#include "agent/party.h"

namespace starctl::agent {

// Has a second copy of the agent serve the request, for work that can hang in a driver or end its process. That copy
// is killed at the deadline, or soon after the party is over. Throws if it gave no report.
void serve_apart(const Message& request, const std::vector<std::string>& environment, Millis limit, Party& party);
bool is_apart();

}  // namespace starctl::agent
