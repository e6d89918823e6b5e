#pragma once

#include "agent/party.h"

namespace starctl::agent {

void run_collectives(const CollectiveRequest& request, Party& party);

}  // namespace starctl::agent
