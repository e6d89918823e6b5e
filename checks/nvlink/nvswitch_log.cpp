#include "checks/nvlink/nvswitches.h"

namespace starctl::checks {
namespace {

void judge_nvswitch_log(const Host& host) {
  if ((!host.cluster.context.pasted && !manages_nvswitches(host)) || !host.has(host.facts.fabric_manager_log)) return;
  const FabricManagerLog& log = *host.facts.fabric_manager_log;
  if (log.lines == 0) return host.on().skip("the fabric manager keeps no log in /var/log");
  std::map<std::tuple<std::string, std::uint64_t, bool, bool>, std::size_t> counts;
  for (const auto& [address, code, fatal, old] : log.switch_errors) ++counts[{address, code, fatal, old}];
  for (const auto& [error, count] : counts) {
    const auto& [address, code, fatal, old] = error;
    const std::string observed = fmt::format("{} SXid {} in {}{}", fatal ? "fatal" : "non-fatal", code,
                                             counted(count, "line"), old ? ", before the manager last started" : "");
    if (fatal && !old) host.on(address).fail("no error", observed);
    if (!fatal || old) host.on(address).warn("no error", observed);
  }
  // On a live host, nvswitch.manager says whether it gave up.
  if (host.cluster.context.pasted && log.ends_in_error && !log.other_errors.empty())
    return host.on().fail("no error", "the log ends with: " + log.other_errors.back());
  if (!log.other_errors.empty())
    host.on().warn("no error", fmt::format("{}, the first: {}", counted(log.other_errors.size(), "error"),
                                           log.other_errors.front()));
  if (counts.empty() && log.other_errors.empty()) host.on().pass("no error");
}

}  // namespace

Check nvswitch_log() {
  return {
      {.id = "nvswitch.log",
       .summary = "the fabric manager has logged no error",
       .reads =
           "The last 256 KiB of /var/log/fabricmanager.log. Only a fatal error since the manager last started fails.",
       .why = "It records the switches' errors after the kernel's log has wrapped, and why it could not set the fabric "
              "up.",
       .remedy = "After a fatal error, reset all GPUs and switches or power-cycle. Report others to the vendor if they "
                 "go on."},
      each_host(judge_nvswitch_log)};
}

}  // namespace starctl::checks
