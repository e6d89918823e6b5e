#pragma once

#include "agent/party.h"

namespace starctl::agent {

void soak(const SoakRequest& request, Party& party);

}  // namespace starctl::agent
