#include <sys/socket.h>

#include "core/text.h"
#include "devices/ssh/dial.h"
#include "devices/transport/process_stream.h"

namespace starctl::ssh {
namespace {

class ProxyCommandDial : public Dial, private Stream::Listener {
 public:
  ProxyCommandDial(EventLoop& loop, const std::string& command, Connected connected)
      : connected_(std::move(connected)) {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_ = Fd(ends[0]);
    const Fd theirs(ends[1]);
    process_.emplace(loop, std::vector<std::string>{"sh", "-c", "exec " + command},
                     SpawnOptions{.input_and_output = theirs.get()}, static_cast<Stream::Listener&>(*this));
  }

  Error stalled(Millis waited) const override { return process_->stalled(waited); }
  std::string last_error_line() const override { return std::string(last_line(errors_)); }

 private:
  void on_started() override {
    started_ = true;
    connected_(socket_ ? Result<Fd>(std::move(socket_)) : Error{"this machine is out of sockets"});
  }
  void on_output(Pipe /*pipe*/, std::string_view bytes) override { keep_tail(errors_, bytes); }
  void on_closed(const Result<int>& exit_status) override {
    if (!started_) connected_(exit_status.error());
  }

  Connected connected_;
  Fd socket_;
  bool started_ = false;
  std::string errors_;
  std::optional<ProcessStream> process_;
};

}  // namespace

std::unique_ptr<Dial> dial_proxy_command(EventLoop& loop, const std::string& command, Dial::Connected connected) {
  return std::make_unique<ProxyCommandDial>(loop, command, std::move(connected));
}

}  // namespace starctl::ssh
