#pragma once

#include <libssh/libssh.h>

#include <optional>

#include "devices/ssh/dialer.h"

namespace starctl::ssh {

class Login;

// One libssh session, driven by an event loop: it dials, checks the host's key and logs in.
class Session {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    // Called after the login, whenever packets arrive or `wake` was called. The owner may use libssh only here.
    virtual void on_activity(ssh_session session) = 0;
    virtual void on_failure(const Error& error) = 0;
  };

  Session(Dialer& dialer, std::shared_ptr<const Route> route, Owner& owner);
  ~Session();

  void wake();
  void stop();  // the owner gets no further calls
  bool logged_in() const { return phase_ == Phase::ready; }
  Error stalled(Millis waited) const;

 private:
  enum class Phase { dialling, handshake, login, ready, over };

  void dial();
  void on_connected(Result<Fd> socket);
  Outcome configure(int fd);
  void pump();
  void advance_handshake();
  void log_in();
  void serve();
  void on_broken_handshake();
  void redial(Millis delay);
  void fail(const Error& error);
  void reset();

  Dialer& dialer_;
  std::shared_ptr<const Route> route_;
  Owner& owner_;
  Phase phase_ = Phase::dialling;
  int redials_ = 0;
  std::vector<std::string> key_types_;
  std::unique_ptr<Dial> dial_;
  ssh_session session_ = nullptr;
  ssh_event event_ = nullptr;
  ssh_counter_struct traffic_{};
  std::unique_ptr<Login> login_;
  EventLoop::Timer timer_;
  std::optional<EventLoop::Watch> watch_;
};

}  // namespace starctl::ssh
