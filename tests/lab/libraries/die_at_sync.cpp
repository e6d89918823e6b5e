#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

// Preloaded, it kills a program at its Nth wait for the disk, which is each step of each write to the journal.
extern "C" int fdatasync(int descriptor) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  static long left = std::strtol(std::getenv("DIE_AT_SYNC"), nullptr, 10);  // NOLINT(concurrency-mt-unsafe)
  if (--left == 0) kill(getpid(), SIGKILL);
  return static_cast<int>(syscall(SYS_fdatasync, descriptor));
}
