#include <iostream>
#include <map>

#include "core/os/files.h"
#include "playbooks/run_directory.h"
#include "tests/fuzz/targets.h"

namespace starctl::fuzz {

void require(bool holds, std::string_view what) {
  if (holds) return;
  std::cerr << "it does not hold that " << what << '\n';
  std::abort();
}

const RunPlan& stored_plan() {
  static const auto stored = read_run(SOURCE_DIR "/tests/fixtures/run-format-5");
  require(static_cast<bool>(stored), "the stored run opens");
  return stored->plan;
}

}  // namespace starctl::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace fuzz = starctl::fuzz;
  static const std::map<std::string, void (*)(std::string_view)> targets = {
      {"paste", fuzz::paste}, {"plan", fuzz::plan},     {"settings", fuzz::settings},
      {"log", fuzz::log},     {"probes", fuzz::probes}, {"record", fuzz::record},
      {"wire", fuzz::wire},   {"ssh", fuzz::ssh},       {"words", fuzz::words}};
  static const auto target = targets.find(starctl::environment_value("STARCTL_FUZZ"));
  fuzz::require(target != targets.end(), "STARCTL_FUZZ names a target");
  target->second({reinterpret_cast<const char*>(data), size});
  return 0;
}
