#include "checks/host.h"

namespace starctl::checks {
namespace {

void judge_disk(const Host& host, const Filesystem& disk) {
  constexpr Bytes kFull{1U << 20U};
  if (disk.read_only && (disk.path == "/tmp" || disk.path == "/dev/shm"))
    return host.on(disk.path).warn("writable", "read-only", "Mount it for writing.");
  if (disk.read_only || disk.size.count == 0) return host.on(disk.path).skip("it is read-only, or has no size");
  const Ratio least = host.profile.system.min_free_disk.value_or(Ratio{});
  const Ratio bytes{static_cast<double>(disk.available.count) / static_cast<double>(disk.size.count)};
  const Ratio inodes{disk.inodes == 0 ? 1 : static_cast<double>(disk.free_inodes) / static_cast<double>(disk.inodes)};
  const std::string expected = fmt::format("at least {} free", to_string(least));
  const std::string observed = inodes < bytes
                                   ? counted(disk.free_inodes, "inode") + " free"
                                   : fmt::format("{} of {} free", to_string(disk.available), to_string(disk.size));
  if (disk.available < kFull || inodes.value == 0) return host.on(disk.path).fail(expected, observed);
  const bool has_space = std::min(bytes, inodes) >= least;
  host.on(disk.path).advise(has_space, expected, has_space ? expected : observed);
}

void judge_disk_space(const Host& host) {
  if (!host.has(host.facts.local_disks)) return;
  for (const Filesystem& disk : *host.facts.local_disks) judge_disk(host, disk);
  for (const auto& [path, disk] : host.facts.required_mounts) {
    if (disk) judge_disk(host, *disk);
  }
}

}  // namespace

Check disk_space() {
  return {{.id = "disk.space",
           .summary = "/, /tmp, /var, /dev/shm and the profile's mounts have enough free space and inodes",
           .reads = "statvfs of each. A full filesystem fails. One with less free than `min_free_disk` warns.",
           .why = "A full /dev/shm crashes NCCL and data loaders. A full /var stops the scheduler's daemon.",
           .remedy = "Remove files left by earlier jobs, or enlarge the filesystem."},
          each_host(judge_disk_space)};
}

}  // namespace starctl::checks
