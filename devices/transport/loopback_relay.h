#pragma once

#include "core/os/fd.h"
#include "core/result.h"

namespace starctl {

// libcurl 7.88 calls connect() on a socket that it was told is connected. A TCP socket that connected without blocking
// allows that once, and a tunnel's Unix socket does not: it is relayed through such a one, until either side closes.
Result<Fd> as_tcp_socket(Fd socket);

}  // namespace starctl
