#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.h"

// Sets of names in the syntax of Slurm and pdsh: gpu[001-064,070],login1.
namespace starctl {

constexpr std::size_t kMaxSetSize = 100'000;
constexpr std::size_t kMaxNameLength = 255;

// The names in the order written, each once. The size is checked before anything is expanded.
Result<std::vector<std::string>> expand_host_set(std::string_view pattern);

// A pattern that expands to exactly these names.
std::string fold_host_set(const std::vector<std::string>& names);

}  // namespace starctl
