#pragma once

#include "agent/call.h"
#include "agent/probe_receiver.h"

namespace starctl::agent {

// Finds each flow's routers with packets of the flow's own five-tuple, which needs no privilege.
Outcome trace(const TraceRequest& request, ProbeReceiver& ports, Call& call);

// Traces TCP flows with SYN packets that expire on the way, so nothing has to listen at the far end. It needs no
// privilege, but it needs Linux 5.8 or later, because an older kernel does not say which router answered.
Outcome trace_tcp(const TraceRequest& request, Call& call);

// Sends each interface's bursts interleaved and paced. After a delay it never exceeds the rate to catch up.
Outcome send_bursts(const SendRequest& request, ProbeReceiver& ports, Call& call);

}  // namespace starctl::agent
