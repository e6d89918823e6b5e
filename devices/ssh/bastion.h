#pragma once

#include <map>
#include <set>

#include "devices/ssh/session.h"

namespace starctl::ssh {

// One login to a jump host, which carries any number of connections as direct-tcpip channels. Each connection is handed
// over as one end of a socket pair, so the session that uses it does not know about the bastion.
class Bastion : private Session::Owner {
 public:
  Bastion(Dialer& dialer, const std::shared_ptr<const Route>& route);
  Bastion(const Bastion&) = delete;
  Bastion& operator=(const Bastion&) = delete;
  ~Bastion() override;

  // A bastion whose login failed keeps returning that failure, so the login is not repeated for every host.
  bool serves(const std::shared_ptr<const Route>& route) const {
    return route == route_ && !(failure_ && was_logged_in_);
  }
  std::unique_ptr<Dial> dial(const Settings& destination, Dial::Connected connected);

 private:
  struct Tunnel;
  class Request;
  enum class TunnelId : std::uint64_t {};

  void on_activity(ssh_session session) override;
  void on_failure(const Error& error) override;
  bool open(ssh_session session, TunnelId id, Tunnel& tunnel);
  bool relay(TunnelId id, Tunnel& tunnel);
  Error about_bastion(const Error& error) const;

  EventLoop& loop_;
  std::shared_ptr<const Route> route_;
  Session session_;
  bool was_logged_in_ = false;
  std::optional<Error> failure_;
  std::uint64_t tunnels_made_ = 0;
  std::set<TunnelId> busy_;  // the tunnels with work to do; thousands may be idle
  std::map<TunnelId, std::unique_ptr<Tunnel>> tunnels_;
};

}  // namespace starctl::ssh
