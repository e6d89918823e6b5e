#pragma once

#include "core/protocol/capture.h"
#include "devices/parsing/credentials.h"
#include "devices/transport/options.h"

namespace starctl {

// Strips secrets from what a device answered, before it is stored: the passwords that starctl was given, and
// whatever else looks like a credential. `kind` is that of the standard output.
void redact(Captured& item, const Passwords& passwords, TextKind kind = TextKind::data);

}  // namespace starctl
