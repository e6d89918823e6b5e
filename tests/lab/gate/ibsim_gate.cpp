#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace starctl::lab {
namespace {

// Every program on a lab's InfiniBand host loads this. ibsim takes ten clients, and its library hides the host's
// own sysfs, so only the programs that send management packets are started again with that library.
// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread yet.
[[gnu::constructor]] void enter_simulator(int argc, char** argv) {
  const bool is_scan = argc > 3 && std::strcmp(argv[1], "--scan-subnet") == 0;
  if ((!is_scan && std::strncmp(basename(argv[0]), "ibnet", 5) != 0 &&
       std::strncmp(basename(argv[0]), "ibquery", 7) != 0 && std::strcmp(basename(argv[0]), "ibtracert") != 0 &&
       std::strcmp(basename(argv[0]), "ibportstate") != 0 && std::strcmp(basename(argv[0]), "smpquery") != 0) ||
      getenv("SIM_HOST") != nullptr)
    return;
  std::array<char, 256> text{};
  const bool names_adapter = argc > 4 && std::strcmp(argv[1], "-C") == 0;
  const char* wanted = names_adapter ? argv[2] : "-";
  std::snprintf(text.data(), text.size(), "/etc/starlab-adapters/%s", is_scan ? argv[3] : wanted);
  FILE* adapter = std::fopen(text.data(), "re");
  if (adapter == nullptr || std::fscanf(adapter, "%255s", text.data()) != 1 || chdir("/tmp") != 0) return;
  setenv("SIM_HOST", text.data(), 1);
  setenv("IBSIM_SERVER_NAME", "198.18.0.1", 1);
  setenv("LD_PRELOAD", "/run/wires/libumad2sim.so", 1);
  static std::array<char, 2> only_adapter = {'-', '\0'};
  if (is_scan) argv[3] = only_adapter.data();
  // The simulator's one adapter has a name of its own, so `-C NAME -P PORT` is dropped.
  if (names_adapter) argv[4] = argv[0];
  execv("/proc/self/exe", names_adapter ? argv + 4 : argv);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

}  // namespace starctl::lab
