#pragma once

#include "devices/ssh/route.h"
#include "devices/transport/stream.h"

namespace starctl::ssh {

class Dialer;

// A command over a libssh session of its own.
std::unique_ptr<Stream> open_command(Dialer& dialer, std::shared_ptr<const Route> route, std::string command,
                                     Stream::Listener& listener);

}  // namespace starctl::ssh
