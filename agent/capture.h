#pragma once

#include "agent/call.h"
#include "agent/command.h"

namespace starctl::agent {

// Reads all items in parallel. An item that hangs is reported as timed out, and its thread is abandoned.
Outcome capture(const CaptureRequest& request, const PasswordSource& sudo_password, Call& call);

}  // namespace starctl::agent
