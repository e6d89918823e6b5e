#include "agent/each_interface.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "core/os/files.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kAtOnce = 8;

std::vector<std::string> physical_interfaces() {
  std::vector<std::string> names;
  for (const auto& device : matching_paths("/sys/class/net/*/device")) names.emplace_back(split(device, '/').at(4));
  // A host may have hundreds of virtual functions, and their settings are the physical function's.
  std::erase_if(names, [](const auto& name) {
    return access(fmt::format("/sys/class/net/{}/device/physfn", name).c_str(), F_OK) == 0;
  });
  return names;
}

}  // namespace

Captured run_for_each_interface(const std::vector<std::string>& arguments, const CommandRunner& run) {
  const auto names = physical_interfaces();
  std::vector<Captured> answers(names.size());
  std::atomic<std::size_t> next{0};
  std::vector<std::jthread> workers(std::min(kAtOnce, names.size()));
  for (auto& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < names.size(); i = next++) {
        auto own = arguments;
        std::replace(own.begin(), own.end(), std::string("{}"), names[i]);
        answers[i] = run(own);
      }
    });
  }
  workers.clear();

  Captured all{.command = replace_all(join(arguments, " "), "{}", "INTERFACE")};
  for (std::size_t i = 0; i < names.size(); ++i) {
    Captured& answer = answers[i];
    if (answer.end == CaptureEnd::not_installed || answer.end == CaptureEnd::needs_root) {
      all.end = answer.end;
      all.err = answer.err;
    }
    std::string failure =
        answer.exit_status == 0 ? "" : fmt::format("exited with {}: {}", answer.exit_status, last_line(answer.err));
    if (answer.end != CaptureEnd::complete) failure = fmt::format("ended as {}", name_of(answer.end));
    all.files.push_back({names[i], std::move(answer.out), failure});
  }
  return all;
}

}  // namespace starctl::agent
