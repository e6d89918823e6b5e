#pragma once

#include <libssh/callbacks.h>

#include <functional>
#include <optional>
#include <string>

namespace starctl::ssh {

// Buffers a libssh channel's traffic in both directions. The callbacks only store data, because they fire inside any
// libssh call that reads the socket. A channel must be destroyed before its session.
class Channel {
 public:
  explicit Channel(std::function<void()> on_event = {}) : on_event_(std::move(on_event)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  ssh_channel in(ssh_session session);  // made on first use
  void send_unsent();                   // as far as the peer's window allows

  std::string unsent;
  std::string out;
  std::string err;
  std::optional<int> exit_status;
  bool peer_finished = false;  // sent EOF or closed
  bool closed = false;

 private:
  std::function<void()> on_event_;
  ssh_channel channel_ = nullptr;
  ssh_channel_callbacks_struct callbacks_{};
};

}  // namespace starctl::ssh
