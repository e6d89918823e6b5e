#include "core/os/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "core/text.h"

namespace starctl {
namespace {

bool make_pipe(Fd& reader, Fd& writer) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
  return true;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size());
  for (auto& text : strings) pointers.push_back(text.data());
  return pointers;
}

int spawn(pid_t& pid, std::vector<std::string> arguments, std::vector<std::string> extra_environment,
          const std::array<int, 3>& streams) {
  auto argv = pointers_to(arguments);
  argv.push_back(nullptr);
  auto environment = pointers_to(extra_environment);
  for (char** entry = environ; *entry != nullptr; ++entry) environment.push_back(*entry);
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) posix_spawn_file_actions_adddup2(&actions, streams.at(stream), stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&pid, argv[0], &actions, &attributes, argv.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Result<ChildProcess> spawn_child(const std::vector<std::string>& arguments, const SpawnOptions& options) {
  if (arguments.empty()) return Error{"no program was named"};
  ChildProcess child;
  Fd input;
  Fd output;
  Fd errors;
  const int socket = options.input_and_output;
  const bool piped = make_pipe(child.errors, errors) &&
                     (socket >= 0 || (make_pipe(input, child.input) && make_pipe(child.output, output)));
  const std::array streams = {socket >= 0 ? socket : input.get(), socket >= 0 ? socket : output.get(), errors.get()};
  const int error = piped ? spawn(child.pid, arguments, options.extra_environment, streams) : errno;
  if (error == 0) return child;
  Error failure{fmt::format("cannot run {}: {}", arguments.front(), errno_text(error))};
  errno = error;
  return failure;
}

int shell_exit_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

}  // namespace starctl
