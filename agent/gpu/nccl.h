#pragma once

#include "agent/party.h"

namespace starctl::agent {

// Runs NCCL's collectives on all of the host's GPUs, in a process of its own.
void run_nccl(const NcclRequest& request, Party& party);

}  // namespace starctl::agent
