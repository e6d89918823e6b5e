#pragma once

#include <list>
#include <memory>

#include "devices/ssh/dial.h"
#include "devices/ssh/route.h"

namespace starctl::ssh {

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

}  // namespace starctl::ssh
