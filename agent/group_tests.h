#pragma once

#include "agent/group.h"

namespace starctl::agent {

// The tests that several agents run together. Each sends its report as a reply, and a failure is part of the report.
void transfer(const TransferRequest& request, Group& group);
void run_collectives(const CollectiveRequest& request, Group& group);
void soak(const SoakRequest& request, Group& group);
// Runs NCCL's collectives on all of the host's GPUs, in a subprocess.
void run_nccl(const NcclRequest& request, Group& group);
// Writes unlinked files on a mount and reads them back. It runs in a subprocess, because a mount can hang.
void time_storage(const StorageRequest& request, Group& group);

}  // namespace starctl::agent
