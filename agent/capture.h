#pragma once

#include "agent/call.h"

namespace starctl::agent {

// Reads all items at once. One that hangs is answered as timed out and left behind.
Outcome capture(const CaptureRequest& request, const std::optional<std::string>& sudo_password, Call& call);

}  // namespace starctl::agent
