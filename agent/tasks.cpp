#include "agent/tasks.h"

#include <unistd.h>

#include <algorithm>

#include "core/os/fd.h"
#include "core/text.h"

namespace starctl::agent {

// With --local the agent runs from memory, and has no path but the one under /proc.
std::string own_program() {
  std::string path(4096, '\0');
  path.resize(static_cast<std::size_t>(std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0)));
  return access(path.c_str(), X_OK) == 0 ? path : fmt::format("/proc/{}/exe", getpid());
}

Captured run_task(std::string_view task, const CaptureItem& item, const PasswordSource& sudo_password,
                  const CommandLimits& limits) {
  std::vector<std::string> command = {own_program(), std::string(task), fmt::to_string(item.interval.count())};
  command.insert(command.end(), item.arguments.begin(), item.arguments.end());
  Captured result = run_as(item.privilege, command, sudo_password, {limits.deadline, limits.stop, kMaxSubnetBytes});
  result.command = fmt::format("starctl-agent {}", task);
  return result;
}

int perform_task(const std::vector<std::string>& arguments) {
  const auto time = arguments.size() > 2 ? parse_number<std::uint32_t>(arguments[1]) : std::nullopt;
  Result<std::string> output = Error{"starctl starts this program by itself"};
  if (time && arguments[0] == kListenTask)
    output = listen_for_lldp({arguments.begin() + 2, arguments.end()}, Millis(*time));
  if (time && arguments[0] == kScanTask)
    output = scan_subnet(arguments[2], Millis(*time),
                         parse_enum<SubnetExtra>(arguments.back()).value_or(SubnetExtra::nothing));
  if (output) return write_all(STDOUT_FILENO, *output) ? 0 : 1;
  write_all(STDERR_FILENO, output.error().message + "\n");
  return 1;
}

}  // namespace starctl::agent
