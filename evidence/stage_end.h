#pragma once

#include <cstdint>

#include "core/enum_names.h"

namespace starctl {

enum class StageEnd : std::uint8_t { finished, interrupted, not_started };
constexpr auto enum_names(StageEnd /*tag*/) { return names("finished", "interrupted", "not_started"); }

}  // namespace starctl
