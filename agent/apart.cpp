#include "agent/apart.h"

#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "agent/tasks.h"
#include "core/os/child_process.h"
#include "core/os/files.h"
#include "core/protocol/frame.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr const char* kApartVariable = "STARCTL_AGENT_APART";
constexpr Millis kTimeToGiveUp{3000};
constexpr Millis kTimeToEnd{10'000};

class SecondAgent {
 public:
  explicit SecondAgent(ChildProcess child) : child_(std::move(child)) {}
  SecondAgent(const SecondAgent&) = delete;
  SecondAgent& operator=(const SecondAgent&) = delete;
  ~SecondAgent() {
    kill(-child_.pid, SIGKILL);
    // The next one may need its GPUs; but one that is stuck in the kernel never ends.
    for (const auto deadline = Clock::now() + kTimeToEnd;
         waitpid(child_.pid, nullptr, WNOHANG) == 0 && Clock::now() < deadline;)
      std::this_thread::sleep_for(Millis(5));
  }

  void send(Message message) {
    write_all(child_.input.get(), encode_frame({RequestId{++requests_}, std::move(message)}));
  }

  // Passes on its replies to the first request. True once that has finished.
  bool relay(const Party& party) {
    std::array<pollfd, 2> watched{{{child_.output.get(), POLLIN, 0}, {child_.errors.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), 5);
    if (watched[1].revents != 0) {
      if (const std::string said = read_some(child_.errors); !trim(said).empty())
        last_words_ = last_line(said).substr(0, 300);
    }
    if (watched[0].revents == 0) return false;
    const std::string bytes = read_some(child_.output);
    if (bytes.empty())
      throw Troubled(TroubleKind::own,
                     fmt::format("its process ended{}{}", last_words_.empty() ? "" : ": ", last_words_));
    const std::size_t skipped = std::min(greeting_left_, bytes.size());
    greeting_left_ -= skipped;
    decoder_.feed(std::string_view(bytes).substr(skipped));
    while (true) {
      auto frame = decoder_.next();
      if (!frame) throw Troubled(TroubleKind::own, frame.error().message);
      if (!*frame) return false;
      if ((*frame)->request != RequestId{1}) continue;
      if (std::holds_alternative<Finished>((*frame)->message)) return true;
      party.reply(std::move((*frame)->message));
    }
  }

 private:
  static std::string read_some(const Fd& from) {
    std::string bytes(65536, '\0');
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(read(from.get(), bytes.data(), bytes.size()), 0)));
    return bytes;
  }

  ChildProcess child_;
  std::uint32_t requests_ = 0;
  std::size_t greeting_left_ = kAgentGreeting.size();
  FrameDecoder decoder_;
  std::string last_words_;
};

}  // namespace

bool is_apart() { return !environment_value(kApartVariable).empty(); }

void serve_apart(const Message& request, const std::vector<std::string>& environment, Millis limit, Party& party) {
  SpawnOptions options{environment};
  options.extra_environment.push_back(fmt::format("{}=1", kApartVariable));
  auto child = spawn_child({own_program()}, options);
  if (!child) throw Troubled(TroubleKind::own, child.error().message);
  SecondAgent second(std::move(*child));
  second.send(request);
  second.send(Settings{.heartbeat = limit, .silence_limit = limit + kTimeToGiveUp});
  for (auto deadline = Clock::now() + limit; !second.relay(party);) {
    for (Note& note : party.take_all()) second.send(std::move(note));
    if (party.is_over()) deadline = std::min(deadline, Clock::now() + kTimeToGiveUp);
    if (Clock::now() < deadline) continue;
    party.throw_if_over();
    throw Troubled(TroubleKind::path, fmt::format("it hung, and was stopped after {}", to_string(limit)));
  }
}

}  // namespace starctl::agent
