#include "agent/load/storage.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <future>
#include <list>

#include "agent/apart.h"
#include "agent/host_memory.h"
#include "core/os/fd.h"
#include "core/os/random.h"
#include "core/text.h"

namespace starctl::agent {
namespace {

constexpr std::size_t kStreams = 8;
constexpr std::size_t kBlockBytes = std::size_t{1} << 20U;
constexpr std::uint64_t kMostWritten = std::uint64_t{16} << 30U;
constexpr std::size_t kSectorBytes = 4096;

Troubled storage_failure(const std::string& doing, const std::string& mount) {
  const int cause = errno;
  const bool is_barred = cause == EACCES || cause == EROFS || cause == EPERM;
  return {is_barred ? TroubleKind::unavailable : TroubleKind::own,
          fmt::format("cannot {} {}: {}", doing, mount, errno_text(cause)),
          is_barred ? "Log in as a user who may write there, or name a folder on it in the profile's load.folders."
                    : "Check the mount and its servers."};
}

// A file that is removed as soon as it is made, so that nothing is left however the test ends.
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

  void write_until(Clock::time_point end, std::uint64_t most, const Party& party) {
    do {
      party.throw_if_over();
      stamp(blocks_);
      noise_.copy(block_.bytes().data(), kBlockBytes);
      errno = ENOSPC;
      if (pwrite(file_.get(), block_.bytes().data(), kBlockBytes, static_cast<off_t>(size())) != kBlockBytes)
        throw storage_failure("write to", mount_);
      ++blocks_;
    } while (Clock::now() < end && size() < most);
    if (fsync(file_.get()) != 0) throw storage_failure("write to", mount_);
    posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
  }

  void read_back(const Party& party) {
    for (std::uint64_t block = 0; block < blocks_; ++block) {
      party.throw_if_over();
      errno = EIO;
      if (pread(file_.get(), block_.bytes().data(), kBlockBytes, static_cast<off_t>(block * kBlockBytes)) !=
          kBlockBytes)
        throw storage_failure("read from", mount_);
      stamp(block);
      if (std::memcmp(noise_.data(), block_.bytes().data(), kBlockBytes) != 0)
        throw Troubled(TroubleKind::wrong_data, fmt::format("what was read from {} is not what was written", mount_),
                       "Stop using the mount from this host.");
    }
  }

 private:
  // Every sector differs, so that a server can neither deduplicate nor misplace one unseen.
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

void write_and_read(const StorageRequest& request, Party& party, StorageReport& report) {
  struct statvfs space {};
  if (statvfs(request.mount.c_str(), &space) != 0) throw storage_failure("reach", request.mount);
  // All hosts together take at most a tenth of what is free.
  const std::uint64_t most =
      std::min<std::uint64_t>(kMostWritten, space.f_bavail * space.f_frsize / 10 / request.sharers) / kStreams;
  if (most < kBlockBytes)
    throw Troubled(TroubleKind::unavailable, request.mount + " has too little free space for the test", "Free some.");
  std::list<ScratchFile> files;
  while (files.size() < kStreams) files.emplace_back(request.mount);
  party.meet();
  const auto end = Clock::now() + request.duration;
  report.writing = in_parallel(files, [&](ScratchFile& file) { file.write_until(end, most, party); });
  party.meet();
  report.reading = in_parallel(files, [&](ScratchFile& file) { file.read_back(party); });
  for (const ScratchFile& file : files) report.bytes += file.size();
  report.bypassed_cache = files.front().is_direct();
}

}  // namespace

void time_storage(const StorageRequest& request, Party& party) {
  StorageReport report;
  report.trouble = party.attempt([&] {
    is_apart() ? write_and_read(request, party, report) : serve_apart(request, {}, storage_time_limit(request), party);
  });
  if (is_apart() || report.trouble) party.reply(std::move(report));
}

}  // namespace starctl::agent
