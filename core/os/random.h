#pragma once

#include <cstddef>
#include <string>

namespace starctl {

// The bytes come from the kernel and are safe to use as secrets.
std::string random_bytes(std::size_t count);

}  // namespace starctl
