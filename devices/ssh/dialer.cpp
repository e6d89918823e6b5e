#include "devices/ssh/dialer.h"

#include <sys/socket.h>

#include "core/text.h"
#include "devices/ssh/bastion.h"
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

Dialer::Dialer(EventLoop& loop, std::shared_ptr<NameResolver> resolver) : loop_(loop), resolver_(std::move(resolver)) {}

Dialer::~Dialer() {
  while (!bastions_.empty()) bastions_.pop_back();
}

std::unique_ptr<Dial> Dialer::dial(const Route& route, Dial::Connected connected) {
  const Settings& settings = route.settings;
  if (!settings.proxy_command.empty())
    return std::make_unique<ProxyCommandDial>(loop_, settings.proxy_command, std::move(connected));
  if (!route.bastion) return dial_tcp(loop_, *resolver_, settings, std::move(connected));
  for (Bastion& bastion : bastions_) {
    if (bastion.serves(route.bastion)) return bastion.dial(settings, std::move(connected));
  }
  return bastions_.emplace_back(*this, route.bastion).dial(settings, std::move(connected));
}

}  // namespace starctl::ssh
