#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <future>
#include <list>

#include "agent/host_memory.h"
#include "agent/requests.h"
#include "agent/subprocess.h"
#include "core/os/fd.h"
#include "core/os/random.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kStreams = 8;
constexpr std::size_t kBlockBytes = std::size_t{1} << 20U;
constexpr std::uint64_t kMaxWritten = std::uint64_t{16} << 30U;
constexpr std::size_t kSectorBytes = 4096;

AgentException storage_failure(const std::string& doing, const std::string& mount) {
  const int cause = errno;
  const bool is_denied = cause == EACCES || cause == EROFS || cause == EPERM;
  return {is_denied ? AgentErrorKind::unavailable : AgentErrorKind::own,
          fmt::format("cannot {} {}: {}", doing, mount, errno_text(cause)),
          is_denied
              ? "Log in as a user who may write there, or name a writable directory in the profile's load.folders."
              : "Check the mount and its servers."};
}

// The file is unlinked as soon as it is created, so nothing is left behind however the test ends.
class ScratchFile {
 public:
  explicit ScratchFile(std::string mount)
      : mount_(std::move(mount)), noise_(random_bytes(kBlockBytes)), block_(kBlockBytes) {
    std::string path = mount_ + "/.starctl-XXXXXX";
    file_ = Fd(mkostemp(path.data(), O_CLOEXEC));
    if (!file_) throw storage_failure("write in", mount_);
    unlink(path.c_str());
    is_direct_ = fcntl(file_.get(), F_SETFL, O_DIRECT) == 0;
  }

  bool is_direct() const { return is_direct_; }
  std::uint64_t size() const { return blocks_ * kBlockBytes; }

  void write_until(Clock::time_point end, std::uint64_t limit, const Group& group) {
    do {
      group.throw_if_aborted();
      stamp(blocks_);
      noise_.copy(block_.bytes().data(), kBlockBytes);
      errno = ENOSPC;  // a short write does not set errno
      if (pwrite(file_.get(), block_.bytes().data(), kBlockBytes, static_cast<off_t>(size())) != kBlockBytes)
        throw storage_failure("write to", mount_);
      ++blocks_;
    } while (Clock::now() < end && size() < limit);
    if (fsync(file_.get()) != 0) throw storage_failure("write to", mount_);
    posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
  }

  void read_back(const Group& group) {
    for (std::uint64_t block = 0; block < blocks_; ++block) {
      group.throw_if_aborted();
      errno = EIO;  // a short read does not set errno
      if (pread(file_.get(), block_.bytes().data(), kBlockBytes, static_cast<off_t>(block * kBlockBytes)) !=
          kBlockBytes)
        throw storage_failure("read from", mount_);
      stamp(block);
      if (std::memcmp(noise_.data(), block_.bytes().data(), kBlockBytes) != 0)
        throw AgentException(AgentErrorKind::wrong_data,
                             fmt::format("the data read from {} is not what was written", mount_),
                             "Stop using the mount from this host.");
    }
  }

 private:
  // Each block gets its number in every sector, so a server cannot deduplicate blocks or misplace one unnoticed.
  void stamp(std::uint64_t block) {
    for (std::size_t at = 0; at < kBlockBytes; at += kSectorBytes) std::memcpy(&noise_[at], &block, sizeof block);
  }

  std::string mount_;
  std::string noise_;
  Pages block_;
  Fd file_;
  bool is_direct_ = false;
  std::uint64_t blocks_ = 0;
};

Micros in_parallel(std::list<ScratchFile>& files, const std::function<void(ScratchFile&)>& work) {
  const auto started = Clock::now();
  std::vector<std::future<void>> running;
  for (ScratchFile& file : files) running.push_back(std::async(std::launch::async, work, std::ref(file)));
  for (auto& each : running) each.get();
  return std::chrono::ceil<Micros>(Clock::now() - started);
}

void write_and_read(const StorageRequest& request, Group& group, StorageReport& report) {
  struct statvfs space {};
  if (statvfs(request.mount.c_str(), &space) != 0) throw storage_failure("reach", request.mount);
  // All hosts together take at most a tenth of what is free.
  const std::uint64_t limit =
      std::min<std::uint64_t>(kMaxWritten, space.f_bavail * space.f_frsize / 10 / request.sharers) / kStreams;
  if (limit < kBlockBytes)
    throw AgentException(AgentErrorKind::unavailable, request.mount + " has too little free space for the test",
                         "Free some space.");
  std::list<ScratchFile> files;
  while (files.size() < kStreams) files.emplace_back(request.mount);
  group.barrier();
  const auto end = Clock::now() + request.duration;
  report.writing = in_parallel(files, [&](ScratchFile& file) { file.write_until(end, limit, group); });
  group.barrier();
  report.reading = in_parallel(files, [&](ScratchFile& file) { file.read_back(group); });
  for (const ScratchFile& file : files) report.bytes += file.size();
  report.bypassed_cache = files.front().is_direct();
}

}  // namespace

void time_storage(const StorageRequest& request, Group& group) {
  StorageReport report;
  report.agent_error = group.run_or_abort([&] {
    if (!is_subprocess()) return run_in_subprocess(request, {}, storage_time_limit(request), group);
    write_and_read(request, group, report);
  });
  if (is_subprocess() || report.agent_error) group.reply(std::move(report));
}

}  // namespace starctl::agent
