#pragma once

#include <cstdint>

#include "agent/verbs/transfer_end.h"

namespace starctl::agent {

// Each fills in the report's figures, and returns how many operations it completed, those of the warm-up included.
std::uint64_t time_bandwidth(TransferEnd& end, TransferReport& report);
std::uint64_t time_latency(TransferEnd& end, TransferReport& report);
// For a target, until the peer is done: takes its sends, and answers its pings.
void serve_peer(TransferEnd& end);

}  // namespace starctl::agent
