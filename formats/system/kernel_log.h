#pragma once

#include "evidence/system_facts.h"
#include "formats/reading.h"

namespace starctl {

// dmesg with any timestamps, /dev/kmsg, or the kernel's lines of a journal or syslog.
std::optional<Reading<KernelLog>> read_kernel_log(std::string_view text);

// Plain dmesg from a live host, whose uptime gives each event its age.
KernelLog parse_kernel_log(std::string_view text, std::optional<Millis> uptime);

}  // namespace starctl
