#pragma once

#include "agent/call.h"
#include "agent/probe_receiver.h"

namespace starctl::agent {

// Sends the bursts of each interface interleaved and paced. It never hurries to make up for lost time.
Outcome send_bursts(const SendRequest& request, ProbeReceiver& ports, Call& call);

}  // namespace starctl::agent
