#include "devices/ssh/dialer.h"

#include "devices/ssh/bastion.h"

namespace starctl::ssh {

Dialer::Dialer(EventLoop& loop, std::shared_ptr<NameResolver> resolver) : loop_(loop), resolver_(std::move(resolver)) {}

Dialer::~Dialer() {
  while (!bastions_.empty()) bastions_.pop_back();
}

std::unique_ptr<Dial> Dialer::dial(const Route& route, Dial::Connected connected) {
  const Settings& settings = route.settings;
  if (!settings.proxy_command.empty()) return dial_proxy_command(loop_, settings.proxy_command, std::move(connected));
  if (!route.bastion) return dial_tcp(loop_, *resolver_, settings, std::move(connected));
  for (Bastion& bastion : bastions_) {
    if (bastion.serves(route.bastion)) return bastion.dial(settings, std::move(connected));
  }
  return bastions_.emplace_back(*this, route.bastion).dial(settings, std::move(connected));
}

}  // namespace starctl::ssh
