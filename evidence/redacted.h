#pragma once

#include <string_view>

namespace starctl {

// The text that replaces a credential in evidence, and anything that a redacted report hides.
constexpr std::string_view kRedacted = "[redacted]";

}  // namespace starctl
