#pragma once

#include <string_view>
#include <vector>

namespace starctl {

// A loop over interfaces or hosts prints one output after another, with no prompt between. These are the outputs.
std::vector<std::string_view> repeats_in(std::string_view text);

}  // namespace starctl
