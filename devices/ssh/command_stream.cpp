#include "devices/ssh/channel.h"
#include "devices/ssh/dialer.h"
#include "devices/ssh/session.h"

namespace starctl::ssh {
namespace {

class CommandStream : public Stream, private Session::Owner {
 public:
  CommandStream(Dialer& dialer, std::shared_ptr<const Route> route, std::string command, Listener& listener)
      : command_(std::move(command)), listener_(listener), session_(dialer, std::move(route), *this) {}
  ~CommandStream() override {
    // Without a terminal, disconnecting does not stop a command, so it is signalled. Some servers ignore signals.
    if (running_ != nullptr && !channel_.closed && session_.logged_in())
      ssh_channel_request_send_signal(running_, "TERM");
  }

  void write(std::string_view bytes) override {
    channel_.unsent += bytes;
    session_.wake();
  }
  void close_input() override {
    input_ends_ = true;
    session_.wake();
  }
  Error stalled(Millis waited) const override { return session_.stalled(waited); }

 private:
  void on_activity(ssh_session session) override {
    if (running_ == nullptr && !start(session)) return;
    channel_.send_unsent();
    if (input_ends_ && channel_.unsent.empty() && !std::exchange(sent_eof_, true) && !channel_.closed)
      ssh_channel_send_eof(running_);
    if (!channel_.out.empty()) listener_.on_output(Pipe::out, std::exchange(channel_.out, {}));
    if (!channel_.err.empty()) listener_.on_output(Pipe::err, std::exchange(channel_.err, {}));
    // The exit status may come before the last output, so only the close ends it.
    if (!channel_.closed) return;
    finish(channel_.exit_status ? Result<int>(*channel_.exit_status)
                                : Error{"the session ended without an exit status", "", ErrorKind::connection_lost});
  }

  bool start(ssh_session session) {
    ssh_channel channel = channel_.in(session);
    int progress = opened_ ? SSH_OK : ssh_channel_open_session(channel);
    opened_ = progress == SSH_OK;
    if (opened_) progress = ssh_channel_request_exec(channel, command_.c_str());
    // A quick command may exit before libssh reports that its request succeeded.
    if (progress == SSH_OK || channel_.exit_status) {
      running_ = channel;
      listener_.on_started();
    } else if (progress != SSH_AGAIN && ssh_is_connected(session) != 0) {
      finish(Error{fmt::format("the server would not run a command: {}", ssh_get_error(session))});
    }
    return running_ != nullptr;
  }

  void on_failure(const Error& error) override {
    finish(channel_.exit_status && channel_.peer_finished ? Result<int>(*channel_.exit_status) : error);
  }

  void finish(const Result<int>& exit_status) {
    session_.stop();
    listener_.on_closed(exit_status);
  }

  std::string command_;
  Listener& listener_;
  Session session_;
  Channel channel_;
  ssh_channel running_ = nullptr;
  bool opened_ = false;
  bool input_ends_ = false;
  bool sent_eof_ = false;
};

}  // namespace

CommandOpener builtin_opener(const std::shared_ptr<const Route>& route, const std::string& command) {
  return [route, command](Dialer& dialer, Stream::Listener& listener) {
    return std::make_unique<CommandStream>(dialer, route, command, listener);
  };
}

}  // namespace starctl::ssh
