#pragma once

#include "agent/call.h"

namespace starctl::agent {

// Sends the bursts of each interface interleaved and paced. It never hurries to make up for lost time.
Outcome send_bursts(const SendRequest& request, Call& call);

}  // namespace starctl::agent
