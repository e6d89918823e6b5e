#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace starctl {

constexpr std::size_t kMostPastedOutputs = 100'000;

// A loop over interfaces or hosts prints one output after another, with no prompt between. This splits them.
std::vector<std::string> split_repeated_outputs(std::string_view text);

}  // namespace starctl
