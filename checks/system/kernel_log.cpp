#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_kernel_log(const Host& host) {
  if (host.facts.kernel_log && host.facts.kernel_log->lines == 0)
    return host.on().warn("the log since boot", "the log is empty, so it was cleared",
                          "Read it with `journalctl -k | starctl inspect -`.");
  const auto events = kernel_events(host, KernelEventKind::uncorrected_error);
  if (!events) return;
  for (const KernelEvent* event : *events) host.on(event->part).fail("no uncorrected hardware error", describe(*event));
  const auto panics = kernel_events(host, KernelEventKind::panic).value_or(std::vector<const KernelEvent*>());
  for (const KernelEvent* event : panics)
    host.on().fail("no kernel panic", describe(*event), "Read the lines before the panic for its cause, and reboot.");
  if (events->empty() && panics.empty()) host.on().pass("no uncorrected hardware error");
}

}  // namespace

Check kernel_log() {
  return {{.id = "kernel.log",
           .summary = "the kernel log contains no uncorrected hardware error and no panic",
           .reads = "`dmesg`, through sudo where the kernel restricts it.",
           .why = "An uncorrected memory or PCIe error kills the ranks on that host, and tends to recur.",
           .remedy = "Inspect the part that the log line names, and reboot.",
           .reads_kernel_log = true},
          each_host(judge_kernel_log)};
}

}  // namespace starctl::checks
