#include "devices/ssh/dialer.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <map>
#include <set>

#include "core/text.h"
#include "devices/ssh/channel.h"
#include "devices/ssh/session.h"

namespace starctl::ssh {

// One login to a jump host, which carries any number of connections as direct-tcpip channels. Each connection is handed
// over as one end of a socket pair, so the session that uses it does not know about the bastion.
class Bastion : private Session::Owner {
 public:
  Bastion(Dialer& dialer, const std::shared_ptr<const Route>& route)
      : loop_(dialer.loop()), route_(route), session_(dialer, route, *this) {}

  // A bastion whose login failed keeps returning that failure, so the login is not repeated for every host.
  bool serves(const std::shared_ptr<const Route>& route) const {
    return route == route_ && !(failure_ && was_logged_in_);
  }

  std::unique_ptr<Dial> dial(const Settings& destination, Dial::Connected connected) {
    auto request = std::make_unique<Request>(*this, std::move(connected));
    if (failure_) {
      request->timer.after({}, [callback = request->callback, error = *failure_] { (*callback)(error); });
      return request;
    }
    const TunnelId id{tunnels_made_++};
    tunnels_[id] = std::make_unique<Tunnel>(destination, [this, id] { busy_.insert(id); });
    tunnels_[id]->requester = request->callback;
    busy_.insert(id);
    session_.wake();
    return request;
  }

 private:
  enum class TunnelId : std::uint64_t {};

  struct Tunnel {
    Tunnel(const Settings& destination, std::function<void()> on_event)
        : host(destination.host_name), port(destination.port), channel(std::move(on_event)) {}

    std::string host;
    std::uint16_t port;
    std::weak_ptr<Dial::Connected> requester;
    Channel channel;
    Fd socket;
    std::optional<EventLoop::Watch> watch;
  };

  class Request : public Dial {
   public:
    Request(const Bastion& bastion, Connected connected)
        : callback(std::make_shared<Connected>(std::move(connected))), timer(bastion.loop_), bastion_(bastion) {}

    Error stalled(Millis waited) const override {
      if (!bastion_.session_.logged_in()) return bastion_.about_bastion(bastion_.session_.stalled(waited));
      return {fmt::format("no answer, from {}, within {}", bastion_.route_->settings.alias, to_string(waited)), "",
              ErrorKind::unreachable};
    }

    std::shared_ptr<Connected> callback;
    EventLoop::Timer timer;

   private:
    const Bastion& bastion_;
  };

  // The error loses its kind, so the hosts behind a failed bastion are reported as unknown and not as unreachable.
  Error about_bastion(const Error& error) const {
    return {fmt::format("bastion {}: {}", route_->settings.alias, error.message),
            error.remedy.empty() ? "Check the bastion." : error.remedy};
  }

  void on_activity(ssh_session session) override {
    was_logged_in_ = true;
    for (const TunnelId id : std::exchange(busy_, {})) {
      const auto found = tunnels_.find(id);
      if (found == tunnels_.end()) continue;
      Tunnel& tunnel = *found->second;
      if (!(tunnel.socket ? relay(id, tunnel) : open(session, id, tunnel))) tunnels_.erase(found);
    }
  }

  // `open` and `relay` return whether the tunnel stays open.
  bool open(ssh_session session, TunnelId id, Tunnel& tunnel) {
    const int progress =
        ssh_channel_open_forward(tunnel.channel.in(session), tunnel.host.c_str(), tunnel.port, "127.0.0.1", 0);
    if (progress == SSH_AGAIN || ssh_is_connected(session) == 0) {
      busy_.insert(id);
      return true;
    }
    const auto requester = tunnel.requester.lock();
    if (!requester) return false;
    std::array<int, 2> ends{};
    if (progress != SSH_OK) {
      const std::string_view said = ssh_get_error(session);
      const std::string reason(trim(said.substr(said.rfind(')') + 1)));
      const bool unreachable = contains(said, "(2)") && !contains(lowercase(reason), "name");  // 2: connect failed
      (*requester)(
          unreachable
              ? Error{fmt::format("cannot connect to port {} from {}: {}", tunnel.port, route_->settings.alias, reason),
                      "", ErrorKind::unreachable}
              : about_bastion({"it did not forward the connection: " + reason,
                               "Check its AllowTcpForwarding, and that it can resolve the host's name."}));
      return false;
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
      (*requester)(Error{"this machine is out of sockets", "Raise `ulimit -Hn`, or choose fewer hosts."});
      return false;
    }
    tunnel.socket = Fd(ends[0]);
    tunnel.watch.emplace(loop_, ends[0], EPOLLIN, [this, id] {
      busy_.insert(id);
      session_.wake();
    });
    (*requester)(Fd(ends[1]));
    return relay(id, tunnel);
  }

  // The buffers stay small, because the tunnelled SSH session has its own flow control.
  bool relay(TunnelId id, Tunnel& tunnel) {
    Channel& channel = tunnel.channel;
    std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
    const ssize_t size = read(tunnel.socket.get(), buffer.data(), buffer.size());
    if (size == 0 || (size < 0 && errno != EAGAIN)) return false;
    if (size > 0) channel.unsent.append(buffer.data(), static_cast<std::size_t>(size));
    channel.send_unsent();
    if (!channel.unsent.empty()) busy_.insert(id);

    const ssize_t written =
        channel.out.empty() ? 0 : send(tunnel.socket.get(), channel.out.data(), channel.out.size(), MSG_NOSIGNAL);
    if (written > 0) channel.out = channel.out.substr(static_cast<std::size_t>(written));
    tunnel.watch->want(channel.out.empty() ? EPOLLIN : EPOLLIN | EPOLLOUT);
    return !channel.peer_finished || !channel.out.empty();
  }

  void on_failure(const Error& error) override {
    failure_ = about_bastion(error);
    for (const auto& [id, tunnel] : std::exchange(tunnels_, {})) {
      if (const auto requester = tunnel->requester.lock(); requester && !tunnel->socket) (*requester)(*failure_);
    }
  }

  EventLoop& loop_;
  std::shared_ptr<const Route> route_;
  Session session_;
  bool was_logged_in_ = false;
  std::optional<Error> failure_;
  std::uint64_t tunnels_made_ = 0;
  std::set<TunnelId> busy_;  // the tunnels with work to do; thousands may be idle
  std::map<TunnelId, std::unique_ptr<Tunnel>> tunnels_;
};

Dialer::Dialer(EventLoop& loop, std::shared_ptr<NameResolver> resolver) : loop_(loop), resolver_(std::move(resolver)) {}

Dialer::~Dialer() {
  while (!bastions_.empty()) bastions_.pop_back();
}

std::unique_ptr<Dial> Dialer::dial(const Route& route, Dial::Connected connected) {
  const Settings& settings = route.settings;
  if (!settings.proxy_command.empty() || !route.bastion)
    return dial_without_bastion(loop_, *resolver_, settings, std::move(connected));
  for (Bastion& bastion : bastions_) {
    if (bastion.serves(route.bastion)) return bastion.dial(settings, std::move(connected));
  }
  return bastions_.emplace_back(*this, route.bastion).dial(settings, std::move(connected));
}

}  // namespace starctl::ssh
