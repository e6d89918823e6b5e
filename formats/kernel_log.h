#pragma once

#include <string_view>

#include "evidence/device_facts.h"

namespace starctl {

// The output of dmesg.
Result<KernelLog> parse_kernel_log(std::string_view text);

}  // namespace starctl
