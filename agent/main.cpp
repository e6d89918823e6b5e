#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "agent/relay.h"
#include "agent/server.h"
#include "agent/subprocess.h"
#include "core/os/files.h"
#include "core/protocol/relay_lines.h"

namespace {

// Runs before any thread exists.
void prepare_environment() {
  // NOLINTBEGIN(concurrency-mt-unsafe)
  const std::string path = starctl::environment_value("PATH");
  // An ordinary user's PATH lacks the sbin directories and ROCm's, where many of the tools are.
  setenv("PATH",
         fmt::format("{}:/usr/local/sbin:/usr/sbin:/sbin:/opt/rocm/bin", path.empty() ? "/usr/bin:/bin" : path).c_str(),
         1);
  setenv("LC_ALL", "C", 1);
  setenv("HWLOC_PLUGINS_PATH", "", 1);  // the host's plugins do not match the hwloc that is linked in
  // NOLINTEND(concurrency-mt-unsafe)
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace

int main(int argc, char** argv) {
  // The bootstrap script runs this to learn whether the file can execute here at all.
  if (argc == 2 && std::string_view(argv[1]) == "--check") return 0;
  prepare_environment();
  if (argc > 1) return starctl::agent::perform_task({argv + 1, argv + argc});
  if (const std::string tag = starctl::environment_value(starctl::kRelayVariable); !tag.empty()) {
    unsetenv(starctl::kRelayVariable);  // NOLINT(concurrency-mt-unsafe): there is no other thread
    return starctl::agent::relay(tag, starctl::environment_value("SLURMD_NODENAME"));
  }
  // A library that prints, as NCCL does, must not write into the protocol.
  const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  starctl::agent::Server server(output);
  // _exit does not wait for threads, because one may be stuck in the kernel on a dead device.
  _exit(server.serve());
}
