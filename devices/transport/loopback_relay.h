#pragma once

#include "core/os/fd.h"
#include "core/result.h"

namespace starctl {

// libcurl 7.88 calls connect() even on a socket that it was told is connected. That succeeds once on a TCP socket that
// connected without blocking, but fails on a tunnel's Unix socket. So this relays a Unix socket through such a TCP
// socket until either side closes.
Result<Fd> as_tcp_socket(Fd socket);

}  // namespace starctl
