#include "agent/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <deque>
#include <map>
#include <vector>

#include "agent/subprocess.h"
#include "core/os/child_process.h"
#include "core/os/random.h"
#include "core/protocol/relay_lines.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

// The relay never blocks on a command, because srun would then stall every other node too.
class Relay {
 public:
  Relay(std::string tag, std::string node) : tag_(std::move(tag)), node_(std::move(node)) {}

  void serve() {
    write_all(STDOUT_FILENO, "\n");
    print_line(RelayVerb::ready, {}, node_);
    while (wait_for_input()) {
      for (auto& [id, channel] : channels_) service(id, channel);
      for (auto each = channels_.begin(); each != channels_.end();)
        each = has_ended(each->first, each->second) ? channels_.erase(each) : std::next(each);
    }
    for (const auto& [id, channel] : channels_) {
      if (channel.child.pid > 0) kill(-channel.child.pid, SIGTERM);
    }
  }

 private:
  struct Channel {
    std::string unsent{};  // input for the command; before it runs, the command line
    ChildProcess child{};
    bool input_ends = false;
    std::deque<std::string> pads{};  // one-time pads for secrets; see core/protocol/relay_lines.h
  };

  void print_line(RelayVerb verb, ChannelId id, std::string_view bytes) const {
    write_all(STDOUT_FILENO, encode_relay_lines(tag_, verb, id, bytes));
  }

  bool wait_for_input() {
    std::vector<pollfd> watched = {{STDIN_FILENO, POLLIN, 0}};
    int timeout = -1;
    for (const auto& [id, channel] : channels_) {
      const ChildProcess& child = channel.child;
      watched.insert(watched.end(), {{child.output.get(), POLLIN, 0},
                                     {child.errors.get(), POLLIN, 0},
                                     {channel.unsent.empty() ? -1 : child.input.get(), POLLOUT, 0}});
      if (child.pid > 0 && !child.output) timeout = 5;  // ms; to see the command exit
    }
    if (poll(watched.data(), watched.size(), timeout) <= 0 || watched.front().revents == 0) return true;
    const ssize_t size = read(STDIN_FILENO, buffer_.data(), buffer_.size());
    if (size <= 0) return false;
    std::string_view rest = partial_.append(buffer_.data(), static_cast<std::size_t>(size));
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      if (const auto line = decode_relay_line(tag_, rest.substr(0, end))) handle(*line);
      rest.remove_prefix(end + 1);
    }
    partial_ = std::string(rest);
    return true;
  }

  void handle(const RelayLine& line) {
    if (line.verb == RelayVerb::open && line.bytes == node_) channels_[line.channel];
    if (!channels_.contains(line.channel)) return;
    Channel& channel = channels_.at(line.channel);
    if (line.verb == RelayVerb::input) channel.unsent += line.bytes;
    if (line.verb == RelayVerb::want_pad)
      print_line(RelayVerb::pad, line.channel, channel.pads.emplace_back(random_bytes(kPadBytes)));
    if (line.verb == RelayVerb::secret && !channel.pads.empty()) {
      channel.unsent += decrypt_block(line.bytes, channel.pads.front());
      channel.pads.pop_front();
    }
    if (line.verb == RelayVerb::close_input) channel.input_ends = true;
    if (line.verb == RelayVerb::stop && channel.child.pid > 0) kill(-channel.child.pid, SIGTERM);
    if (line.verb != RelayVerb::run) return;
    const std::string command = std::exchange(channel.unsent, "");
    auto child =
        spawn_child(command.empty() ? std::vector{own_program()} : std::vector<std::string>{"sh", "-c", command});
    if (!child) {
      print_line(RelayVerb::err, line.channel, child.error().message);
      print_line(RelayVerb::exit, line.channel, "127");
      channels_.erase(line.channel);
      return;
    }
    channel.child = std::move(*child);
    for (const Fd* pipe : {&channel.child.input, &channel.child.output, &channel.child.errors})
      fcntl(pipe->get(), F_SETFL, O_NONBLOCK);
  }

  void pass_on(RelayVerb verb, ChannelId id, Fd& pipe) {
    const ssize_t size = pipe ? read(pipe.get(), buffer_.data(), buffer_.size()) : 0;
    if (size > 0) print_line(verb, id, {buffer_.data(), static_cast<std::size_t>(size)});
    if (size == 0) pipe = Fd();
  }

  void service(ChannelId id, Channel& channel) {
    if (channel.child.pid <= 0) return;
    const ssize_t written =
        channel.unsent.empty() ? 0 : write(channel.child.input.get(), channel.unsent.data(), channel.unsent.size());
    if (written >= 0 || errno != EAGAIN)
      channel.unsent.erase(0, written < 0 ? std::string::npos : static_cast<std::size_t>(written));
    if (channel.input_ends && channel.unsent.empty()) channel.child.input = Fd();
    pass_on(RelayVerb::out, id, channel.child.output);
    pass_on(RelayVerb::err, id, channel.child.errors);
  }

  bool has_ended(ChannelId id, Channel& channel) {
    int status = 0;
    if (channel.child.pid <= 0 || channel.child.output || waitpid(channel.child.pid, &status, WNOHANG) == 0)
      return false;
    pass_on(RelayVerb::err, id, channel.child.errors);
    print_line(RelayVerb::exit, id, fmt::to_string(shell_exit_status(status)));
    return true;
  }

  std::string tag_;
  std::string node_;
  std::map<ChannelId, Channel> channels_;
  std::string partial_;
  std::array<char, 65536> buffer_{};
};

}  // namespace

int relay(const std::string& tag, const std::string& node) {
  Relay(tag, node).serve();
  return 0;
}

}  // namespace starctl::agent
