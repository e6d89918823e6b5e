#pragma once

#include <functional>
#include <memory>

#include "devices/ssh/config.h"
#include "devices/transport/event_loop.h"

namespace starctl::ssh {

// An attempt to connect to a server. It must live as long as the socket is used. Destroying it cancels the attempt.
class Dial {
 public:
  // Called once, from the loop. It may not destroy the Dial.
  using Connected = std::function<void(Result<Fd>)>;

  virtual ~Dial() = default;
  // What to report if the time runs out before the socket is there.
  virtual Error stalled(Millis waited) const = 0;
  // The last error line of a ProxyCommand whose connection failed.
  virtual std::string last_error_line() const { return ""; }
};

// Looks names up on a few threads of its own, because getaddrinfo blocks.
class NameResolver;
std::shared_ptr<NameResolver> make_name_resolver();

std::unique_ptr<Dial> dial_tcp(EventLoop& loop, NameResolver& resolver, const Settings& settings,
                               Dial::Connected connected);

}  // namespace starctl::ssh
