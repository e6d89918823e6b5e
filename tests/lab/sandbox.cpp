#include "tests/lab/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "core/os/child_process.h"
#include "core/text.h"
#include "tests/lab/id_map.h"

namespace starctl::lab {
namespace {

constexpr int kNamespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWUTS | CLONE_NEWIPC;
constexpr std::string_view kFine = "ok";

Fd open_process(pid_t pid) { return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))); }

template <class Call>
Fd at_rendezvous(const std::string& name, Call call) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("starlab/{}/{}", geteuid(), name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(socket)
                                                                                              : Fd();
}

Fd find_sandbox(const std::string& name) {
  const Fd socket = at_rendezvous(name, connect);
  ucred keeper{};
  socklen_t size = sizeof keeper;
  if (!socket || getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &keeper, &size) != 0 || keeper.uid != geteuid())
    return {};
  return open_process(keeper.pid);
}

std::string receive(const Fd& channel) {
  std::string message(16384, '\0');
  message.resize(static_cast<std::size_t>(std::max<ssize_t>(read(channel.get(), message.data(), message.size()), 0)));
  return message;
}

Outcome seal() {
  if (mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0 ||
      mount("starlab", "/run", "tmpfs", 0, "mode=755") != 0 || chdir("/") != 0) {
    return not_allowed("mounting inside a new namespace: " + errno_text(errno));
  }
  return Done{};
}

// It must not hold the caller's pipes open: whoever reads them would wait for the lab's end.
void detach_from_caller(const std::vector<int>& keep) {
  setsid();
  const int nothing = open("/dev/null", O_RDWR);
  for (int stream = 0; stream < 3; ++stream) dup2(nothing, stream);
  for (int fd = 3; fd < 1024; ++fd) {
    if (std::find(keep.begin(), keep.end(), fd) == keep.end()) close(fd);
  }
}

[[noreturn]] void keep(const Fd& rendezvous, const Fd& owner, const Fd& channel,
                       const std::function<Outcome()>& build) {
  detach_from_caller({rendezvous.get(), owner.get(), channel.get()});
  listen(rendezvous.get(), SOMAXCONN);  // here, because callers learn the process that listens
  Outcome built = seal();
  if (built) built = build();
  const std::string report =
      built ? std::string(kFine)
            : fmt::format("{}{}{}", built.error().message.substr(0, 8000), '\0', built.error().remedy);
  if (!write_all(channel.get(), report) || !built) _exit(1);

  std::signal(SIGCHLD, SIG_IGN);
  std::signal(SIGTERM, [](int /*signal*/) { _exit(0); });
  while (true) {
    std::array<pollfd, 2> watched{{{rendezvous.get(), POLLIN, 0}, {owner.get(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (watched[1].revents != 0) _exit(0);
    if (watched[0].revents != 0) close(accept(rendezvous.get(), nullptr, nullptr));
  }
}

Outcome outcome_of(const std::string& report) {
  if (report == kFine) return Done{};
  const auto parts = split(report, '\0');
  return Error{report.empty() ? "the lab was stopped while it was being built" : std::string(parts.front()),
               parts.size() > 1 ? std::string(parts[1]) : ""};
}

pid_t forwarded_to = 0;

}  // namespace

Outcome start_sandbox(const std::string& name, std::optional<pid_t> owner, const std::function<Outcome()>& build) {
  const Fd rendezvous = at_rendezvous(name, bind);
  if (!rendezvous)
    return Error{fmt::format("a lab named '{}' is already up", name),
                 "Stop it with `starlab down`, or choose another --name."};
  const Fd owner_handle = owner ? open_process(*owner) : Fd();
  if (owner && !owner_handle) return Error{fmt::format("--owner: there is no process {}", *owner)};
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return Error{errno_text(errno)};
  Fd ours(ends[0]);
  Fd theirs(ends[1]);

  const pid_t child = fork();
  if (child == 0) {
    ours = Fd();
    write_all(theirs.get(), unshare(kNamespaces) == 0 ? std::string(kFine) : errno_text(errno));
    if (receive(theirs) == kFine && fork() == 0) keep(rendezvous, owner_handle, theirs, build);
    _exit(0);
  }
  theirs = Fd();
  const std::string unshared = receive(ours);
  const Outcome mapped = unshared == kFine ? map_ids(child) : not_allowed("making namespaces: " + unshared);
  write_all(ours.get(), mapped ? kFine : "stop");
  waitpid(child, nullptr, 0);
  return mapped ? outcome_of(receive(ours)) : mapped;
}

Result<bool> stop_sandbox(const std::string& name) {
  const Fd keeper = find_sandbox(name);
  if (!keeper) return false;
  pollfd ended{keeper.get(), POLLIN, 0};
  if (syscall(SYS_pidfd_send_signal, keeper.get(), SIGKILL, nullptr, 0) != 0 || poll(&ended, 1, 30'000) != 1)
    return Error{"the lab did not stop"};
  return true;
}

Result<int> inside_sandbox(const std::string& name, const std::function<int()>& work) {
  const Fd keeper = find_sandbox(name);
  if (!keeper)
    return Error{fmt::format("no lab named '{}' is up", name), "Start one with `starlab up`, as this same user."};
  std::error_code ignored;
  const auto dir = std::filesystem::current_path(ignored);
  if (setns(keeper.get(), kNamespaces) != 0) return Error{"cannot enter the lab: " + errno_text(errno)};
  std::filesystem::current_path(dir, ignored);

  forwarded_to = fork();
  if (forwarded_to < 0) return Error{"cannot enter the lab: " + errno_text(errno)};
  if (forwarded_to == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(work());
  }
  // The terminal sends its own signals to the child as well.
  struct sigaction forward {};
  forward.sa_flags = SA_SIGINFO | SA_RESTART;
  forward.sa_sigaction = [](int number, siginfo_t* origin, void* /*context*/) {
    if (origin->si_code != SI_KERNEL) kill(forwarded_to, number);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaction(number, &forward, nullptr);
  int status = 0;
  waitpid(forwarded_to, &status, 0);
  return shell_exit_status(status);
}

Error replace_process(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  std::signal(SIGPIPE, SIG_DFL);
  execvp(pointers[0], pointers.data());
  return {fmt::format("cannot run {}: {}", arguments.front(), errno_text(errno))};
}

}  // namespace starctl::lab
