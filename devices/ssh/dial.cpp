#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <deque>
#include <optional>
#include <thread>

#include "core/text.h"
#include "devices/ssh/dialer.h"
#include "devices/transport/process_stream.h"

namespace starctl::ssh {

class NameResolver : public std::enable_shared_from_this<NameResolver> {
 public:
  // The threads are detached, so one that waits for a dead DNS server does not delay the exit. Idle threads end.
  void run(std::function<void()> lookup) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(lookup));
    if (threads_ == kMostThreads) return;
    ++threads_;
    std::thread([self = shared_from_this()] { self->work(); }).detach();
  }

 private:
  static constexpr int kMostThreads = 16;

  void work() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      const auto lookup = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      lookup();
      lock.lock();
    }
    --threads_;
  }

  std::mutex mutex_;
  std::deque<std::function<void()>> waiting_;
  int threads_ = 0;
};

std::shared_ptr<NameResolver> make_name_resolver() { return std::make_shared<NameResolver>(); }

namespace {

using Addresses = std::shared_ptr<addrinfo>;

Result<Addresses> look_up(const Settings& settings, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_family = settings.address_family, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = getaddrinfo(settings.host_name.c_str(), fmt::to_string(settings.port).c_str(), &hints, &found);
  if (error == 0) return Addresses(found, freeaddrinfo);
  return Error{fmt::format("its name does not resolve: {}", gai_strerror(error)),
               "Give it an `address` in the inventory, or a HostName in the SSH configuration."};
}

class TcpDial : public Dial {
 public:
  TcpDial(EventLoop& loop, NameResolver& resolver, const Settings& settings, Connected connected)
      : loop_(loop),
        port_(settings.port),
        connect_timeout_(settings.connect_timeout_seconds),
        connected_(std::move(connected)),
        timer_(loop) {
    if (auto numeric = look_up(settings, AI_NUMERICHOST)) {
      timer_.after({}, [this, numeric] { on_resolved(numeric); });
      return;
    }
    owner_->dial = this;
    resolver.run([owner = owner_, &loop, settings] {
      auto found = look_up(settings, 0);
      const std::lock_guard lock(owner->mutex);
      if (owner->dial == nullptr) return;  // the dial was destroyed, and the loop may be gone too
      loop.post([owner, found] {
        if (owner->dial != nullptr) owner->dial->on_resolved(found);
      });
    });
  }
  ~TcpDial() override {
    const std::lock_guard lock(owner_->mutex);
    owner_->dial = nullptr;
  }

  Error stalled(Millis waited) const override {
    if (!addresses_) return {"its name was not resolved within " + to_string(waited), "Check this machine's DNS."};
    return {fmt::format("no answer on port {} within {}", port_, to_string(waited)), "", ErrorKind::unreachable};
  }

 private:
  struct Owner {
    std::mutex mutex;
    TcpDial* dial = nullptr;
  };

  void on_resolved(const Result<Addresses>& found) {
    if (!found) return connected_(found.error());
    addresses_ = *found;
    next_ = addresses_.get();
    try_next(0);
  }

  void try_next(int last_error) {
    watch_.reset();
    timer_.cancel();
    if (next_ == nullptr) {
      const bool is_local_failure =
          last_error == EMFILE || last_error == ENFILE || last_error == EADDRNOTAVAIL || last_error == ENOBUFS;
      return connected_(
          Error{fmt::format("cannot connect to port {}: {}", port_, errno_text(last_error)),
                is_local_failure ? "This machine is out of sockets: raise `ulimit -Hn`, or choose fewer hosts." : "",
                is_local_failure ? ErrorKind::other : ErrorKind::unreachable});
    }
    const addrinfo& address = *std::exchange(next_, next_->ai_next);
    socket_ = Fd(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket_ || (connect(socket_.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
      return try_next(errno);
    watch_.emplace(loop_, socket_.get(), EPOLLOUT, [this] { on_writable(); });
    // A silent IPv6 address must leave time for the IPv4 one.
    constexpr std::chrono::seconds kBeforeNextAddress{3};
    if (connect_timeout_.count() > 0 || next_ != nullptr)
      timer_.after(connect_timeout_.count() > 0 ? connect_timeout_ : kBeforeNextAddress,
                   [this] { try_next(ETIMEDOUT); });
  }

  void on_writable() {
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    if (error != 0) return try_next(error);
    watch_.reset();
    timer_.cancel();
    const int on = 1;
    setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    connected_(std::move(socket_));
  }

  EventLoop& loop_;
  std::uint16_t port_;
  std::chrono::seconds connect_timeout_;
  Connected connected_;
  std::shared_ptr<Owner> owner_ = std::make_shared<Owner>();
  Addresses addresses_;
  const addrinfo* next_ = nullptr;
  Fd socket_;
  EventLoop::Timer timer_;
  std::optional<EventLoop::Watch> watch_;
};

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

std::unique_ptr<Dial> dial_without_bastion(EventLoop& loop, NameResolver& resolver, const Settings& settings,
                                           Dial::Connected connected) {
  if (!settings.proxy_command.empty())
    return std::make_unique<ProxyCommandDial>(loop, settings.proxy_command, std::move(connected));
  return std::make_unique<TcpDial>(loop, resolver, settings, std::move(connected));
}

}  // namespace starctl::ssh
