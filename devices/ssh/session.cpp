#include "devices/ssh/session.h"

#include <spdlog/spdlog.h>
#include <sys/epoll.h>

#include <algorithm>

#include "core/os/random.h"
#include "core/text.h"
#include "devices/ssh/algorithms.h"
#include "devices/ssh/host_trust.h"

namespace starctl::ssh {
namespace {

constexpr int kMostRedials = 4;
constexpr int kMostStepsPerWakeup = 32;  // so that one busy session does not starve the others

std::optional<HostKey> server_key(ssh_session session) {
  ssh_key raw = nullptr;
  if (ssh_get_server_publickey(session, &raw) != SSH_OK) return std::nullopt;
  const Key key(raw, ssh_key_free);
  char* text = nullptr;
  if (ssh_pki_export_pubkey_base64(raw, &text) != SSH_OK) return std::nullopt;
  HostKey exported{ssh_key_type_to_char(ssh_key_type(raw)), text};
  ssh_string_free_char(text);
  return exported;
}

}  // namespace

// Tries a route's credentials in turn on a non-blocking session.
class Login {
 public:
  Login(ssh_session session, const Route& route) : session_(session), route_(route) {}

  // True once logged in, false while waiting for the server.
  Result<bool> advance() {
    const auto& credentials = route_.credentials.in_order;
    for (; next_ < credentials.size(); ++next_, begun_ = false) {
      const Credential& credential = credentials[next_];
      if (!begun_ && !is_worth_trying(credential)) continue;
      if (!begun_) tried_.push_back(credential.source);
      const int answer = attempt(credential);
      begun_ = true;
      if (answer == SSH_AUTH_SUCCESS) return true;
      if (ssh_is_connected(session_) == 0) break;  // a server hangs up after too many attempts
      if (answer == SSH_AUTH_AGAIN) return false;
    }
    return refusal();
  }

 private:
  // A wrong password is not sent twice, because that can lock the account.
  bool is_worth_trying(const Credential& credential) const {
    const auto offered = static_cast<unsigned>(ssh_userauth_list(session_, nullptr));
    const bool offers_password = (offered & SSH_AUTH_METHOD_PASSWORD) != 0;
    if (credential.kind == Credential::Kind::keyboard && offers_password &&
        std::ranges::count(tried_, credential.source) > 0)
      return false;
    if (offered == 0) return true;  // the server has not said yet
    if (credential.kind == Credential::Kind::password) return offers_password;
    if (credential.kind == Credential::Kind::keyboard) return (offered & SSH_AUTH_METHOD_INTERACTIVE) != 0;
    return (offered & SSH_AUTH_METHOD_PUBLICKEY) != 0;
  }

  int attempt(const Credential& credential) {
    switch (credential.kind) {
      case Credential::Kind::key:
        if (!begun_) key_ = credential.identity->copy();
        return ssh_userauth_publickey(session_, nullptr, key_.get());
      case Credential::Kind::agent:
        if (!begun_) {
          Fd agent = connect_to_agent(route_.settings.agent_socket);
          if (!agent) return SSH_AUTH_DENIED;
          ssh_set_agent_socket(session_, agent.release());
        }
        return ssh_userauth_agent(session_, nullptr);
      case Credential::Kind::password:
        return ssh_userauth_password(session_, nullptr, credential.password.c_str());
      case Credential::Kind::keyboard:
        break;
    }
    return answer_questions(credential.password);
  }

  int answer_questions(const std::string& password) {
    constexpr int kMostRounds = 3;  // PAM ends with a round of no questions
    int answer = ssh_userauth_kbdint(session_, nullptr, nullptr);
    while (answer == SSH_AUTH_INFO && ++question_rounds_ <= kMostRounds) {
      for (int i = 0; i < ssh_userauth_kbdint_getnprompts(session_); ++i) {
        const std::string prompt = lowercase(ssh_userauth_kbdint_getprompt(session_, i, nullptr));
        // Prompts for a one-time code or a new password get an empty answer.
        const bool wanted = contains(prompt, "password") && !contains(prompt, "new ");
        ssh_userauth_kbdint_setanswer(session_, i, wanted ? password.c_str() : "");
      }
      answer = ssh_userauth_kbdint(session_, nullptr, nullptr);
    }
    return answer;
  }

  Error refusal() const {
    auto sources = tried_;
    sources.erase(std::unique(sources.begin(), sources.end()), sources.end());
    std::string message = sources.empty() ? "there is no key or password to log in with"
                                          : fmt::format("the login as {} was refused (tried {})", route_.settings.user,
                                                        join(sources, ", "));
    for (const auto& reason : route_.credentials.unusable) message += "; " + reason;
    return login_refused(message);
  }

  ssh_session session_;
  const Route& route_;
  std::size_t next_ = 0;
  bool begun_ = false;
  Key key_;
  int question_rounds_ = 0;
  std::vector<std::string> tried_;
};

Session::Session(Dialer& dialer, std::shared_ptr<const Route> route, Owner& owner)
    : dialer_(dialer),
      route_(std::move(route)),
      owner_(owner),
      key_types_(known_key_types(*route_, false)),
      timer_(dialer.loop()) {
  dial();
}

Session::~Session() { reset(); }

void Session::dial() {
  reset();
  dial_ = dialer_.dial(*route_, [this](Result<Fd> socket) { on_connected(std::move(socket)); });
}

void Session::on_connected(Result<Fd> socket) {
  if (phase_ == Phase::over) return;
  const Outcome configured = socket ? configure(socket->get()) : socket.error();
  if (!configured) return fail(configured.error());
  const int fd = socket->release();  // libssh closes it
  phase_ = Phase::handshake;
  watch_.emplace(dialer_.loop(), fd, EPOLLIN, [this] { pump(); });
  pump();
}

Outcome Session::configure(int fd) {
  session_ = ssh_new();
  const Algorithms algorithms = choose_algorithms(route_->settings, key_types_);
  const bool no = false;
  const auto set = [&](ssh_options_e option, const void* value) {
    return ssh_options_set(session_, option, value) == SSH_OK;
  };
  // The configuration and known_hosts were read once, for all sessions.
  const bool accepted =
      set(SSH_OPTIONS_PROCESS_CONFIG, &no) && set(SSH_OPTIONS_HOST, "host") && set(SSH_OPTIONS_FD, &fd) &&
      set(SSH_OPTIONS_USER, route_->settings.user.c_str()) && set(SSH_OPTIONS_SSH_DIR, "/dev/null") &&
      set(SSH_OPTIONS_KNOWNHOSTS, "/dev/null") && set(SSH_OPTIONS_GLOBAL_KNOWNHOSTS, "/dev/null") &&
      set(SSH_OPTIONS_KEY_EXCHANGE, algorithms.key_exchanges.c_str()) &&
      set(SSH_OPTIONS_HOSTKEYS, algorithms.host_keys.c_str()) &&
      set(SSH_OPTIONS_CIPHERS_C_S, algorithms.ciphers.c_str()) &&
      set(SSH_OPTIONS_CIPHERS_S_C, algorithms.ciphers.c_str()) && set(SSH_OPTIONS_HMAC_C_S, algorithms.macs.c_str()) &&
      set(SSH_OPTIONS_HMAC_S_C, algorithms.macs.c_str());
  if (!accepted)
    return Error{fmt::format("libssh cannot follow the SSH configuration: {}", ssh_get_error(session_)),
                 "Use --via ssh."};
  ssh_set_blocking(session_, 0);
  ssh_set_counters(session_, &traffic_, nullptr);
  return Done{};
}

void Session::wake() {
  if (phase_ == Phase::ready) timer_.after({}, [this] { pump(); });
}

// Any libssh call may read packets that belong to another step, so the steps repeat until no more data arrives.
void Session::pump() {
  bool moved = true;
  for (int step = 0; moved && watch_ && step < kMostStepsPerWakeup; ++step) {
    const auto before = std::pair(phase_, traffic_.in_bytes);
    if (phase_ == Phase::handshake) {
      advance_handshake();
    } else if (phase_ == Phase::login) {
      log_in();
    } else {
      serve();
    }
    moved = before != std::pair(phase_, traffic_.in_bytes);
  }
  if (!watch_) return;
  const bool writing = ((ssh_get_poll_flags(session_) | ssh_get_status(session_)) & SSH_WRITE_PENDING) != 0;
  watch_->want(writing ? EPOLLIN | EPOLLOUT : EPOLLIN);
  if (moved) timer_.after({}, [this] { pump(); });
}

void Session::advance_handshake() {
  const int progress = ssh_connect(session_);
  if (progress == SSH_AGAIN) return;
  const auto key = progress == SSH_OK ? server_key(session_) : std::nullopt;
  if (!key) return on_broken_handshake();
  if (const auto trusted = check_host_key(*route_, *key); !trusted) {
    // A hashed line may hold a key of another type, which the host would show if asked.
    auto types = known_key_types(*route_, true);
    if (types == key_types_ || std::ranges::find(types, key->type) != types.end()) {
      fail(trusted.error());
    } else {
      key_types_ = std::move(types);
      redial({});
    }
    return;
  }
  // libssh has made the socket blocking, and one stalled peer would then hold up the whole loop.
  set_nonblocking(ssh_get_fd(session_));
  login_ = std::make_unique<Login>(session_, *route_);
  phase_ = Phase::login;
}

void Session::on_broken_handshake() {
  const std::string reason(last_line(ssh_get_error(session_)));
  const bool greeted = ssh_get_serverbanner(session_) != nullptr && contains(ssh_get_serverbanner(session_), "SSH-");
  if (!route_->settings.proxy_command.empty() && !greeted) {
    // The ProxyCommand's error message may not have arrived yet.
    watch_.reset();
    timer_.after(Millis(50), [this] {
      fail({"ProxyCommand ended: " + dial_->last_error_line(), "Try the same host with ssh -v."});
    });
  } else if (!greeted && redials_ < kMostRedials) {
    // An sshd that is over its MaxStartups limit drops connections like this.
    const int jitter = static_cast<unsigned char>(random_bytes(1)[0]) / 2;
    redial(Millis((50 + jitter) << redials_++));
  } else if (contains(reason, "kex error")) {
    fail({"no algorithm in common: " + reason.substr(0, 200),
          "Allow one of the server's in the SSH configuration, or use --via ssh."});
  } else {
    fail({"the server disconnected during the SSH handshake: " + reason.substr(0, 200),
          "Read its sshd's log; with MaxStartups there, lower --fanout.", ErrorKind::connection_lost});
  }
}

void Session::log_in() {
  const auto done = login_->advance();
  if (!done) {
    fail(done.error());
  } else if (*done) {
    spdlog::info("{}: logged in", route_->settings.alias);
    login_.reset();
    // Each session has its own event: a call on one session polls all that share an event, and fails if any fails.
    event_ = ssh_event_new();
    ssh_event_add_session(event_, session_);
    phase_ = Phase::ready;
  }
}

void Session::serve() {
  ssh_event_dopoll(event_, 0);
  owner_.on_activity(session_);
  if (phase_ == Phase::ready &&
      (ssh_is_connected(session_) == 0 || (ssh_get_status(session_) & (SSH_CLOSED | SSH_CLOSED_ERROR)) != 0)) {
    fail({"the connection was lost", "Check whether the host rebooted or its management link dropped.",
          ErrorKind::connection_lost});
  }
}

void Session::redial(Millis delay) {
  spdlog::debug("{}: connecting again in {}", route_->settings.alias, to_string(delay));
  watch_.reset();
  phase_ = Phase::dialling;
  timer_.after(delay, [this] { dial(); });
}

void Session::stop() {
  phase_ = Phase::over;
  watch_.reset();
  timer_.cancel();
}

void Session::fail(const Error& error) {
  stop();
  owner_.on_failure(error);
}

void Session::reset() {
  watch_.reset();
  login_.reset();
  if (event_ != nullptr) {
    ssh_event_remove_session(event_, session_);
    ssh_event_free(std::exchange(event_, nullptr));
  }
  ssh_free(std::exchange(session_, nullptr));
  dial_.reset();
}

Error Session::stalled(Millis waited) const {
  if (phase_ == Phase::dialling) return dial_->stalled(waited);
  std::string_view step = "start the command";
  if (phase_ == Phase::handshake) step = "finish the SSH handshake";
  if (phase_ == Phase::login) step = "finish the login";
  return {fmt::format("it accepted the connection but did not {} within {}", step, to_string(waited)),
          "Look for a hung file system or directory service on it, or raise --timeout.", ErrorKind::timed_out};
}

}  // namespace starctl::ssh
