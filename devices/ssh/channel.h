#pragma once

#include <libssh/callbacks.h>

#include <functional>
#include <optional>
#include <string>

namespace starctl::ssh {

// A libssh channel's traffic, buffered both ways. libssh's callbacks only take notes, because they fire inside
// whichever call happens to read the socket. It must be destroyed before its session.
class Channel {
 public:
  explicit Channel(std::function<void()> on_news = {}) : on_news_(std::move(on_news)) {}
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
  std::function<void()> on_news_;
  ssh_channel channel_ = nullptr;
  ssh_channel_callbacks_struct callbacks_{};
};

}  // namespace starctl::ssh
