#include "agent/host_state.h"

#include <sys/statvfs.h>
#include <sys/timex.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "agent/call.h"
#include "agent/host_readers.h"
#include "core/os/files.h"
#include "core/text.h"

namespace starctl::agent {

Captured sample_counters(const std::vector<std::string>& globs, Millis interval, const std::atomic<bool>& stop) {
  const auto first = Clock::now();
  Captured both = read_files(globs);
  if (both.files.empty() || both.end != CaptureEnd::complete) return both;
  while (!stop && Clock::now() < first + interval) std::this_thread::sleep_for(std::min(interval, kCancelLatency));
  both.out = fmt::to_string(std::chrono::duration_cast<Micros>(Clock::now() - first).count());
  const Captured second = read_files(globs);
  both.end = second.end;
  both.files.insert(both.files.end(), second.files.begin(), second.files.end());
  return both;
}

namespace {

// The same capture asks daemons for their version. A process that is just starting, or has ended, shows no arguments.
bool is_serving(const std::string& arguments_file) {
  const auto arguments = read_file(arguments_file, Bytes{1 << 20});
  return arguments && !arguments->empty() && !contains(*arguments, "--version");
}

}  // namespace

Captured read_processes(const std::vector<std::string>& names) {
  constexpr std::size_t kLongestName = 15;  // the kernel cuts them
  if (access("/proc/1/comm", R_OK) != 0)
    return {.end = CaptureEnd::needs_root, .err = "/proc hides other users' processes"};
  Captured result;
  for (const auto& path : matching_paths("/proc/[0-9]*/comm")) {
    const auto running = read_file(path, Bytes{256});
    const auto name = std::find_if(names.begin(), names.end(), [&](const std::string& each) {
      return running && trim(*running) == each.substr(0, kLongestName);
    });
    if (name == names.end() || !is_serving(replace_all(path, "/comm", "/cmdline"))) continue;
    if (const auto limits = read_file(replace_all(path, "/comm", "/limits"), Bytes{65536}))
      result.files.push_back({*name, *limits});
  }
  return result;
}

Captured read_filesystems(const std::vector<std::string>& paths) {
  Captured result;
  for (const auto& path : paths) {
    struct statvfs space {};
    if (statvfs(path.c_str(), &space) != 0) {
      result.files.push_back({path, "", errno_text(errno)});
      continue;
    }
    result.files.push_back(
        {path, fmt::format("{} {} {} {}{}", space.f_bavail * space.f_frsize, space.f_blocks * space.f_frsize,
                           space.f_favail, space.f_files, (space.f_flag & ST_RDONLY) != 0 ? " ro" : " rw")});
  }
  return result;
}

Captured read_clock() {
  timex kernel{};
  const int state = adjtimex(&kernel);
  const auto now = std::chrono::duration_cast<Micros>(std::chrono::system_clock::now().time_since_epoch());
  const bool disciplined = state >= 0 && state != TIME_ERROR;
  return {.out = fmt::format("{} {}", now.count(), disciplined ? fmt::to_string(kernel.maxerror) : "-")};
}

}  // namespace starctl::agent
