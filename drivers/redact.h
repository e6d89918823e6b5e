#pragma once

#include "core/capture.h"
#include "remote/options.h"

namespace starctl {

// Strips secrets from what a command printed, before it is stored: the passwords that starctl was given, and the
// values of words such as password=, which a kernel's command line may hold.
void redact(Captured& item, const Passwords& passwords);

// The second of those, for any text.
void redact_assignments(std::string& text);

}  // namespace starctl
