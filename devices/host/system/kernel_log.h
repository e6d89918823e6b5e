#pragma once

#include "core/result.h"
#include "devices/parsing/reading.h"
#include "evidence/system_facts.h"

namespace starctl {

// dmesg with any timestamps, /dev/kmsg, or the kernel's lines of a journal or syslog.
std::optional<Reading<KernelLog>> read_kernel_log(std::string_view text);

// The lines before and after a log with time stamps that are no part of it, nor of the syslog that holds it.
std::vector<std::string_view> lines_around_kernel_log(std::string_view text);

// The host that a line of syslog or the journal names; blank for any other line.
std::string_view host_of_kernel_line(std::string_view line);

// Where the second and later logs start, if several follow each other. The kernel's buffer holds one boot, so a second
// boot that names no host may be another host's, and must not clear the first one's events.
std::vector<const char*> later_kernel_logs(std::string_view text);

// Plain dmesg from a live host, whose uptime gives each event its age. Text that holds nothing of the kernel's is
// refused.
Result<KernelLog> parse_kernel_log(std::string_view text, std::optional<Millis> uptime);

}  // namespace starctl
