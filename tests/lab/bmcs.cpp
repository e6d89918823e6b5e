#include "tests/lab/bmcs.h"

#include <fcntl.h>
#include <unistd.h>

#include <climits>

#include "core/os/fd.h"
#include "core/os/files.h"
#include "core/text.h"
#include "tests/lab/blueprint.h"
#include "tests/lab/https/https_service.h"
#include "tests/lab/server/server.h"
#include "tests/lab/shell.h"

namespace starctl::lab {
namespace {

constexpr std::uint32_t kBmcBase = 0x7F020001;  // 127.2.0.1
constexpr int kHttpsPort = 443;
constexpr const char* kBmcUser = "monitor";

HttpsAnswer answer_from_files(const std::map<std::string, DeviceId>& hosts, const std::string& address,
                              const std::string& path) {
  if (!hosts.contains(address)) return {};
  const std::string file = dir_of(hosts.at(address)) + redfish_file(path);
  const auto json = read_file(file, Bytes{1 << 20});
  return json ? HttpsAnswer{200, *json, access((file + ".stalls").c_str(), F_OK) == 0} : HttpsAnswer{};
}

[[noreturn]] void serve(const std::map<std::string, DeviceId>& hosts, const std::string& password, Fd ready) {
  try {
    close_range(3, ready.get() - 1, 0);
    close_range(ready.get() + 1, UINT_MAX, 0);
    const HttpsService service(
        {kLabDir, "0.0.0.0", kHttpsPort, kBmcUser, password,
         [&](const auto& address, const auto& path) { return answer_from_files(hosts, address, path); }});
    write_all(std::exchange(ready, Fd()).get(), "y");
    while (true) pause();
  } catch (const std::exception&) {
    _exit(1);
  }
}

}  // namespace

void assign_bmc(Device& host, DeviceId id) {
  host.bmc = to_string(Ipv4{kBmcBase + static_cast<std::uint32_t>(index_of(id))});
  host.bmc_user = kBmcUser;
  host.bmc_ca = certificate_in(kLabDir);
}

Outcome start_bmcs(const Inventory& inventory) {
  std::map<std::string, DeviceId> hosts;
  std::vector<std::string> addresses;
  for (const DeviceId node : nodes_of(inventory)) {
    if (inventory[node].bmc.empty()) continue;
    hosts[inventory[node].bmc] = node;
    addresses.push_back(inventory[node].bmc);
  }
  if (hosts.empty()) return Done{};
  if (const auto made = run_script({certificate_script(kLabDir, addresses)}); !made) return made;
  const auto password = read_file(kLabDir + "/password", Bytes{4096});
  std::array<int, 2> ends{};
  if (!password || pipe2(ends.data(), O_CLOEXEC) != 0) return Error{errno_text(errno)};
  const Fd from_service(ends[0]);
  Fd to_keeper(ends[1]);
  if (fork() == 0) serve(hosts, std::string(trim(*password)), std::move(to_keeper));
  to_keeper = Fd();
  char said = 0;
  if (read(from_service.get(), &said, 1) != 1) return Error{"the stand-in BMCs did not start"};
  return Done{};
}

}  // namespace starctl::lab
