#pragma once

#include "agent/party.h"

namespace starctl::agent {

// Writes nameless files on a mount and reads them back, in a process of its own, since a mount can hang.
void time_storage(const StorageRequest& request, Party& party);

}  // namespace starctl::agent
