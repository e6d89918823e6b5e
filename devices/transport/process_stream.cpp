#include "devices/transport/process_stream.h"

#include <sys/epoll.h>
#include <sys/wait.h>

#include <csignal>

namespace starctl {
namespace {

// An event loop cannot block until a signalled child exits, so each call reaps the children of earlier calls.
void abandon(pid_t child) {
  thread_local std::vector<pid_t> abandoned;
  kill(-child, SIGTERM);
  abandoned.push_back(child);
  std::erase_if(abandoned, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
}

}  // namespace

ProcessStream::ProcessStream(EventLoop& loop, const std::vector<std::string>& arguments, const SpawnOptions& options,
                             Listener& listener)
    : loop_(loop), listener_(listener), timer_(loop) {
  auto child = spawn_child(arguments, options);
  if (!child) {
    timer_.after({}, [this, error = child.error()] { listener_.on_closed(error); });
    return;
  }
  child_ = std::move(*child);
  for (const Fd* fd : {&child_.input, &child_.output, &child_.errors}) {
    if (*fd) set_nonblocking(fd->get());
  }
  timer_.after({}, [this] {
    listener_.on_started();
    if (child_.output) output_watch_.emplace(loop_, child_.output.get(), EPOLLIN, [this] { read_some(Pipe::out); });
    errors_watch_.emplace(loop_, child_.errors.get(), EPOLLIN, [this] { read_some(Pipe::err); });
  });
}

ProcessStream::~ProcessStream() {
  if (child_.pid > 0) abandon(child_.pid);
}

void ProcessStream::write(std::string_view bytes) {
  unsent_ += bytes;
  flush_input();
}

void ProcessStream::close_input() {
  input_ends_ = true;
  flush_input();
}

Error ProcessStream::stalled(Millis waited) const {
  return {"the program did not start within " + to_string(waited), "", ErrorKind::timed_out};
}

void ProcessStream::flush_input() {
  const ssize_t written = unsent_.empty() ? 0 : ::write(child_.input.get(), unsent_.data(), unsent_.size());
  if (written > 0) unsent_.erase(0, static_cast<std::size_t>(written));
  if (written < 0 && errno != EAGAIN && errno != EINTR)
    unsent_.clear();  // it has stopped reading; its exit will say why
  if (!unsent_.empty()) {
    if (!input_watch_) input_watch_.emplace(loop_, child_.input.get(), EPOLLOUT, [this] { flush_input(); });
    return;
  }
  unsent_.shrink_to_fit();
  input_watch_.reset();
  if (input_ends_) child_.input = Fd();
}

void ProcessStream::read_some(Pipe pipe) {
  auto& watch = pipe == Pipe::out ? output_watch_ : errors_watch_;
  if (!watch) return;
  std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
  const ssize_t size = read((pipe == Pipe::out ? child_.output : child_.errors).get(), buffer.data(), buffer.size());
  if (size > 0) {
    listener_.on_output(pipe, {buffer.data(), static_cast<std::size_t>(size)});
  } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
    watch.reset();
    // Only stdout is waited for: a helper that the program left running may hold stderr open.
    if (!output_watch_) timer_.after({}, [this] { await_exit(); });
  }
}

void ProcessStream::await_exit() {
  int status = 0;
  if (waitpid(child_.pid, &status, WNOHANG) == 0) return timer_.after(Millis(5), [this] { await_exit(); });
  child_.pid = -1;
  read_some(Pipe::err);
  errors_watch_.reset();
  timer_.cancel();
  listener_.on_closed(shell_exit_status(status));
}

}  // namespace starctl
