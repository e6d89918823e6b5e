#pragma once

#include "agent/call.h"
#include "agent/probe_receiver.h"

namespace starctl::agent {

// Finds each flow's routers with packets of the flow's own five-tuple, which needs no privilege.
Outcome trace(const TraceRequest& request, ProbeReceiver& ports, Call& call);

}  // namespace starctl::agent
