#pragma once

#include "agent/call.h"
#include "core/protocol/messages.h"

namespace starctl::agent {

// Finds the routers of TCP flows with first packets that expire on the way, so nothing need listen at the far end.
// It needs no privilege, but Linux 5.8 or later: an older kernel does not say who answered.
Outcome trace_tcp(const TraceRequest& request, Call& call);

}  // namespace starctl::agent
