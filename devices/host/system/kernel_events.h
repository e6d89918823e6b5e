#pragma once

#include "evidence/system_facts.h"

namespace starctl {

// Returns the event that one line of the kernel's log reports, or nothing for an ordinary line.
std::optional<KernelEvent> kernel_event_in(std::string_view line);

}  // namespace starctl
