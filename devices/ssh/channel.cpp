#include "devices/ssh/channel.h"

#include <algorithm>
#include <csignal>
#include <map>

namespace starctl::ssh {
namespace {

// Returns the exit status that a shell would report. The SSH protocol names only these signals.
int status_for_signal(const std::string& name) {
  static const std::map<std::string, int> numbers = {
      {"ABRT", SIGABRT}, {"ALRM", SIGALRM}, {"FPE", SIGFPE},   {"HUP", SIGHUP},   {"ILL", SIGILL},
      {"INT", SIGINT},   {"KILL", SIGKILL}, {"PIPE", SIGPIPE}, {"QUIT", SIGQUIT}, {"SEGV", SIGSEGV},
      {"TERM", SIGTERM}, {"USR1", SIGUSR1}, {"USR2", SIGUSR2}};
  return numbers.contains(name) ? 128 + numbers.at(name) : 255;
}

}  // namespace

Channel::~Channel() {
  if (channel_ == nullptr) return;
  ssh_remove_channel_callbacks(channel_, &callbacks_);
  ssh_channel_free(channel_);
}

ssh_channel Channel::in(ssh_session session) {
  if (channel_ != nullptr) return channel_;
  static constexpr auto notify = [](void* self) -> Channel& {
    auto& channel = *static_cast<Channel*>(self);
    if (channel.on_event_) channel.on_event_();
    return channel;
  };
  callbacks_.userdata = this;
  callbacks_.channel_data_function = [](ssh_session, ssh_channel, void* data, std::uint32_t size, int is_stderr,
                                        void* self) {
    Channel& channel = notify(self);
    (is_stderr != 0 ? channel.err : channel.out).append(static_cast<const char*>(data), size);
    return static_cast<int>(size);
  };
  callbacks_.channel_eof_function = [](ssh_session, ssh_channel, void* self) { notify(self).peer_finished = true; };
  callbacks_.channel_close_function = [](ssh_session, ssh_channel, void* self) {
    Channel& channel = notify(self);
    channel.peer_finished = channel.closed = true;
  };
  callbacks_.channel_exit_status_function = [](ssh_session, ssh_channel, int status, void* self) {
    notify(self).exit_status = status;
  };
  callbacks_.channel_exit_signal_function = [](ssh_session, ssh_channel, const char* name, int, const char*,
                                               const char*,
                                               void* self) { notify(self).exit_status = status_for_signal(name); };
  ssh_callbacks_init(&callbacks_);
  channel_ = ssh_channel_new(session);
  ssh_set_channel_callbacks(channel_, &callbacks_);
  return channel_;
}

void Channel::send_unsent() {
  std::string_view rest = unsent;
  while (!rest.empty() && !closed) {
    const auto size =
        static_cast<std::uint32_t>(std::min<std::size_t>({rest.size(), ssh_channel_window_size(channel_), 32768}));
    const int written = size == 0 ? 0 : ssh_channel_write(channel_, rest.data(), size);
    if (written <= 0) break;
    rest.remove_prefix(static_cast<std::size_t>(written));
  }
  if (rest.size() < unsent.size()) std::string(rest).swap(unsent);
}

}  // namespace starctl::ssh
