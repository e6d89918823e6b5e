#pragma once

#include "core/result.h"
#include "evidence/system_facts.h"
#include "formats/reading.h"

namespace starctl {

// dmesg with any timestamps, /dev/kmsg, or the kernel's lines of a journal or syslog.
std::optional<Reading<KernelLog>> read_kernel_log(std::string_view text);

// Plain dmesg from a live host, whose uptime gives each event its age. Text that holds nothing of the kernel's is
// refused.
Result<KernelLog> parse_kernel_log(std::string_view text, std::optional<Millis> uptime);

}  // namespace starctl
