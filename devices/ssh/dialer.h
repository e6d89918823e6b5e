#pragma once

#include <functional>
#include <list>
#include <memory>

#include "devices/ssh/route.h"
#include "devices/transport/event_loop.h"
#include "devices/transport/stream.h"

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

// Connects by TCP, or through the ProxyCommand if there is one.
std::unique_ptr<Dial> dial_without_bastion(EventLoop& loop, NameResolver& resolver, const Settings& settings,
                                           Dial::Connected connected);

class Bastion;

// Opens connections for the sessions of one event loop. Connections through the same bastion share one login to it, so
// a bastion sees one login for each loop, whatever the fan-out.
class Dialer {
 public:
  Dialer(EventLoop& loop, std::shared_ptr<NameResolver> resolver);
  Dialer(const Dialer&) = delete;
  Dialer& operator=(const Dialer&) = delete;
  ~Dialer();

  EventLoop& loop() { return loop_; }
  std::unique_ptr<Dial> dial(const Route& route, Dial::Connected connected);

 private:
  EventLoop& loop_;
  std::shared_ptr<NameResolver> resolver_;
  std::list<Bastion> bastions_;  // each before those that are reached through it
};

// Starts one command, on the dialer's event loop.
using CommandOpener = std::function<std::unique_ptr<Stream>(Dialer&, Stream::Listener&)>;
// For a command over a libssh session of its own.
CommandOpener builtin_opener(const std::shared_ptr<const Route>& route, const std::string& command);

}  // namespace starctl::ssh
