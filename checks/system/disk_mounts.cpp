#include "checks/baseline.h"

namespace starctl::checks {
namespace {

void judge_required_mount(const Host& host, const std::string& path) {
  const auto answer = host.facts.required_mounts.find(path);
  // An automounted filesystem appears only after it has been accessed.
  const bool mounted = std::ranges::any_of(
      *host.facts.mounts, [&](const Mount& mount) { return mount.path == path || mount.path + "/" == path; });
  if (!mounted) return host.on(path).fail("mounted", "not mounted");
  if (answer == host.facts.required_mounts.end()) return host.on(path).error(not_collected());
  host.on(path).require(static_cast<bool>(answer->second), "a mount that responds",
                        answer->second ? "it responds" : answer->second.error().message);
}

void judge_disk_mounts(const Host& host, Baseline& baseline) {
  if (host.facts.mounts) host.has(host.facts.kernel_log);
  for (const KernelEvent& event : host.facts.kernel_log.or_empty().events) {
    if (event.kind == KernelEventKind::read_only_remount) host.on().fail("no filesystem error", describe(event));
  }
  if (!host.has(host.facts.mounts)) return;
  for (const auto& path : host.profile.system.mounts) judge_required_mount(host, path);
  if (!host.profile.system.mounts.empty()) return;
  std::set<std::string> shared;
  for (const Mount& mount : *host.facts.mounts) {
    if (mount.is_shared_storage()) shared.insert(mount.path);
  }
  baseline.add(host, {shared.empty() ? "no shared storage" : join({shared.begin(), shared.end()}, ", ")});
}

}  // namespace

Check disk_mounts() {
  return {{.id = "disk.mounts",
           .summary = "the profile's mounts are present and respond, and no error has made a filesystem read-only",
           .reads = "/proc/self/mounts, statvfs of each mount in the profile, and `dmesg`. If the profile lists no "
                    "mounts, shared storage is compared between hosts.",
           .why = "If a mount is missing, the job writes to the root disk. If a mount hangs, so does the job.",
           .remedy = "Mount the filesystem again, or check its server. After a read-only remount, check the disk."},
          compared(judge_disk_mounts)};
}

}  // namespace starctl::checks
