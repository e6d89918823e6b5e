#pragma once

#include "core/result.h"
#include "devices/parsing/reading.h"
#include "evidence/system_facts.h"

namespace starctl {

// Reads dmesg with any timestamps, /dev/kmsg, or the kernel's lines of a journal or syslog.
std::optional<Reading<KernelLog>> read_kernel_log(std::string_view text);

// Returns the unrelated lines before and after a timestamped kernel log. Other lines of the same syslog are left out.
std::vector<std::string_view> lines_around_kernel_log(std::string_view text);

// Returns the host that a line of syslog or the journal names, or an empty text for any other line.
std::string_view host_of_kernel_line(std::string_view line);

// Returns where the second and later logs start, if there are several. The kernel's buffer covers one boot, so a second
// boot without a host name may be from another host. It must not clear the first log's events.
std::vector<const char*> later_kernel_logs(std::string_view text);

// Parses plain dmesg from a live host. The uptime is used to work out the age of each event. Text without any kernel
// line is an error.
Result<KernelLog> parse_kernel_log(std::string_view text, std::optional<Millis> uptime);

// Reads the timestamp of plain dmesg at the start of a line.
std::optional<double> seconds_since_boot(std::string_view line);

}  // namespace starctl
