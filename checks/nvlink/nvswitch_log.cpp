#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_log(const Host& host) {
  if ((!host.is_pasted() && !manages_nvswitches(host)) || !host.has(host.facts.fabric_manager_log)) return;
  const FabricManagerLog& log = *host.facts.fabric_manager_log;
  if (log.lines == 0) return host.on().skip("the fabric manager keeps no log in /var/log");
  std::map<std::tuple<std::string, std::uint64_t, bool, bool>, std::size_t> counts;
  for (const auto& [address, code, fatal, old] : log.switch_errors) ++counts[{address, code, fatal, old}];
  for (const auto& [error, count] : counts) {
    const auto& [address, code, fatal, old] = error;
    const std::string observed = fmt::format("{} SXid {} in {}{}", fatal ? "fatal" : "non-fatal", code,
                                             counted(count, "line"), old ? ", before the manager last started" : "");
    host.fail_or_warn(address, fatal && !old, "no error", observed);
  }
  // On a live host, nvswitch.manager reports whether the fabric manager has stopped.
  if (host.is_pasted() && log.ends_in_error && !log.other_errors.empty())
    return host.on().fail("no error", "the log ends with: " + log.other_errors.back());
  if (!log.other_errors.empty())
    host.on().warn("no error", fmt::format("{}, the first: {}", counted(log.other_errors.size(), "error"),
                                           log.other_errors.front()));
  if (counts.empty() && log.other_errors.empty()) host.on().pass("no error");
}

}  // namespace

Check nvswitch_log() {
  return {{.id = "nvswitch.log",
           .summary = "the fabric manager has logged no error",
           .reads = "The last 256 KiB of /var/log/fabricmanager.log. Only a fatal error since the last start fails.",
           .why = "This log keeps NVSwitch errors after the kernel log wraps, and says why fabric setup failed.",
           .remedy = "After a fatal error, reset all GPUs and NVSwitches, or power-cycle the host. Report other errors "
                     "to the vendor if they continue."},
          each_host(judge_nvswitch_log)};
}

}  // namespace starctl::checks
