#pragma once

#include <functional>
#include <memory>

#include "devices/ssh/config.h"
#include "devices/transport/event_loop.h"

namespace starctl::ssh {

// Getting a socket to a server. It must outlive the socket's use; destroying it early gives up.
class Dial {
 public:
  // Called once, from the loop. It may not destroy the Dial.
  using Connected = std::function<void(Result<Fd>)>;

  virtual ~Dial() = default;
  // What to report if the time runs out before the socket is there.
  virtual Error stalled(Millis waited) const = 0;
  // What a helper program has said about a connection that then failed.
  virtual std::string complaint() const { return ""; }
};

// Looks names up on a few threads of its own, because getaddrinfo blocks.
class NameResolver;
std::shared_ptr<NameResolver> make_name_resolver();

std::unique_ptr<Dial> dial_tcp(EventLoop& loop, NameResolver& resolver, const Settings& settings,
                               Dial::Connected connected);
std::unique_ptr<Dial> dial_proxy_command(EventLoop& loop, const std::string& command, Dial::Connected connected);

}  // namespace starctl::ssh
