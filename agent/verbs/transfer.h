#pragma once

#include "agent/party.h"

namespace starctl::agent {

void transfer(const TransferRequest& request, Party& party);

}  // namespace starctl::agent
