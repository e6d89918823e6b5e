#include "devices/ssh/system_ssh.h"

#include "core/escape.h"
#include "core/os/files.h"
#include "core/text.h"
#include "devices/ssh/host_trust.h"
#include "devices/transport/process_stream.h"

namespace starctl {
namespace {

constexpr const char* kAskpassVariable = "STARCTL_ASKPASS_ANSWER";
constexpr int kSshFailed = 255;

// ssh exits with 255 when it fails, but so may the command. Only ssh's message shows which happened.
std::optional<Error> ssh_failure_in(std::string_view errors) {
  const std::string line(last_line(errors));
  if (contains(errors, "HOST IDENTIFICATION HAS CHANGED")) return ssh::changed_host_key();
  if (contains(errors, "revoked by file")) return ssh::revoked_host_key();
  if (contains(errors, "in revoked keys file")) return ssh::unreadable_revoked_keys("ssh could not read the file");
  if (contains(errors, "Host key verification failed")) return ssh::unknown_host_key();
  if (contains(errors, "Permission denied (") || contains(errors, "Too many authentication failures")) {
    return ssh::login_refused("ssh: the login was refused");
  }
  if (line.starts_with("ssh: connect to host"))
    return Error{"ssh: cannot connect" + line.substr(line.rfind(':')), "", ErrorKind::unreachable};
  if (contains(line, "timed out") || contains(errors, "timed out during banner exchange"))
    return Error{"ssh: the connection timed out", "", ErrorKind::timed_out};
  for (const std::string_view sign :
       {"closed by", "Connection reset", "Broken pipe", "not responding", "Received disconnect"}) {
    if (contains(line, sign)) return Error{"the connection was lost: " + line, "", ErrorKind::connection_lost};
  }
  if (line.starts_with("ssh") || contains(line, "Unable to negotiate") || contains(line, "onfig") ||
      contains(line, "invalid characters"))
    return Error{line};
  return std::nullopt;
}

class SystemSshStream : public Stream, private Stream::Listener {
 public:
  SystemSshStream(EventLoop& loop, const std::vector<std::string>& arguments, const SpawnOptions& options,
                  Stream::Listener& listener)
      : listener_(listener), process_(loop, arguments, options, *this) {}

  void write(std::string_view bytes) override { process_.write(bytes); }
  void close_input() override { process_.close_input(); }
  Error stalled(Millis waited) const override { return process_.stalled(waited); }

 private:
  void on_started() override { listener_.on_started(); }
  void on_output(Pipe pipe, std::string_view bytes) override {
    if (pipe == Pipe::err) keep_tail(errors_, bytes);
    listener_.on_output(pipe, bytes);
  }
  void on_closed(const Result<int>& exit_status) override {
    const auto failure = exit_status && *exit_status == kSshFailed ? ssh_failure_in(errors_) : std::nullopt;
    listener_.on_closed(failure ? *failure : exit_status);
  }

  Stream::Listener& listener_;
  std::string errors_;
  ProcessStream process_;
};

}  // namespace

Result<ssh::CommandOpener> system_ssh_opener(const PoolOptions& options, const Target& target,
                                             const std::string& command) {
  // ssh puts these into a ProxyCommand or a Match exec without quoting them.
  const std::string& destination = is_shell_safe(target.name) || target.address.empty() ? target.name : target.address;
  for (const auto* word : {&destination, &target.address, &target.user}) {
    if (!word->empty() && (!is_shell_safe(*word) || word->starts_with('-'))) {
      return Error{fmt::format("'{}' is not safe to hand to ssh", *word),
                   "Give the device a plain `address` and `user` in the inventory."};
    }
  }
  std::vector<std::string> arguments = {
      "ssh", "-T", "-o", "LogLevel=INFO", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none"};
  SpawnOptions spawn;
  const auto add = [&](const char* flag, const std::string& value) {
    arguments.insert(arguments.end(), {flag, value});
  };
  if (!options.ssh_config.empty()) add("-F", options.ssh_config);
  if (!target.address.empty()) add("-o", "HostName=" + replace_all(target.address, "%", "%%"));
  if (!target.user.empty()) add("-l", target.user);
  if (options.accept_new_host_keys) add("-o", "StrictHostKeyChecking=accept-new");
  if (const auto& password = options.passwords.for_login_to(target)) {
    add("-o", "BatchMode=no");
    add("-o", "NumberOfPasswordPrompts=1");
    spawn.extra_environment = {fmt::format("SSH_ASKPASS=/proc/{}/exe", getpid()), "SSH_ASKPASS_REQUIRE=force",
                               fmt::format("{}={}", kAskpassVariable, *password)};
  } else {
    add("-o", "BatchMode=yes");
  }
  arguments.insert(arguments.end(), {"--", destination, command});
  return ssh::CommandOpener([arguments, spawn](ssh::Dialer& dialer, Stream::Listener& listener) {
    return std::make_unique<SystemSshStream>(dialer.loop(), arguments, spawn, listener);
  });
}

std::optional<int> serve_as_askpass(std::string_view prompt) {
  const std::string answer = environment_value(kAskpassVariable);
  if (answer.empty()) return std::nullopt;
  // ssh asks its helper about unknown host keys too.
  return contains(lowercase(prompt), "password") && write_all(STDOUT_FILENO, answer + "\n") ? 0 : 1;
}

}  // namespace starctl
