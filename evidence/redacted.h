#pragma once

#include <string_view>

namespace starctl {

// Replaces a credential in evidence, and whatever a redacted report leaves out.
constexpr std::string_view kRedacted = "[redacted]";

}  // namespace starctl
