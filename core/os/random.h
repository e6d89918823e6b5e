#pragma once

#include <cstddef>
#include <string>

namespace starctl {

// Fit for secrets.
std::string random_bytes(std::size_t count);

}  // namespace starctl
