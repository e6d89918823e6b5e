#pragma once

#include "evidence/system_facts.h"

namespace starctl {

// What one line of the kernel's log reports, with its kind, part and code; empty for an ordinary line.
std::optional<KernelEvent> kernel_event_in(std::string_view line);

}  // namespace starctl
