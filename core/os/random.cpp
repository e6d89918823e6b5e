#include "core/os/random.h"

#include <sys/random.h>

#include <cerrno>
#include <stdexcept>

namespace starctl {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  for (std::size_t filled = 0; filled < count;) {
    const ssize_t more = getrandom(&bytes[filled], count - filled, 0);
    if (more < 0 && errno != EINTR) throw std::runtime_error("cannot get random bytes from the kernel");
    if (more > 0) filled += static_cast<std::size_t>(more);
  }
  return bytes;
}

}  // namespace starctl
