#include "tests/lab/id_map.h"

#include <unistd.h>

#include "core/os/files.h"
#include "core/text.h"
#include "devices/ssh/config.h"
#include "tests/lab/shell.h"

namespace starctl::lab {
namespace {

constexpr std::uint32_t kIds = 65536;

std::optional<std::uint32_t> first_subordinate_id(const std::string& file) {
  const auto text = read_file(file, Bytes{1 << 24});
  for (const auto line : split_lines(text ? std::string_view(*text) : "")) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || (fields[0] != ssh::local_user().name && fields[0] != fmt::to_string(geteuid()))) continue;
    if (parse_number<std::uint32_t>(fields[2]).value_or(0) >= kIds - 1) return parse_number<std::uint32_t>(fields[1]);
  }
  return std::nullopt;
}

}  // namespace

Error not_allowed(const std::string& step) {
  return {"this machine does not allow the lab's namespaces: " + step,
          "As a user, install uidmap and get 65,536 ids in /etc/subuid and /etc/subgid; or run starlab with sudo. "
          "Either way `sysctl user.max_user_namespaces` must be above 0, and a container must be started with "
          "--privileged."};
}

Outcome map_ids(pid_t process) {
  if (geteuid() == 0) {
    for (const char* map : {"/uid_map", "/gid_map"}) {
      const auto written =
          write_file(fmt::format("/proc/{}{}", process, map), fmt::format("0 0 {}", kIds), IfExists::replace);
      if (!written) return not_allowed(written.error().message);
    }
    return Done{};
  }
  const auto users = first_subordinate_id("/etc/subuid");
  const auto groups = first_subordinate_id("/etc/subgid");
  if (!users || !groups) return not_allowed(ssh::local_user().name + " has no subordinate ids");
  const auto mapped = run_script({fmt::format("newuidmap {} 0 {} 1 1 {} {}\nnewgidmap {} 0 {} 1 1 {} {}", process,
                                              geteuid(), *users, kIds - 1, process, getegid(), *groups, kIds - 1)});
  return mapped ? mapped : not_allowed(mapped.error().message);
}

}  // namespace starctl::lab
