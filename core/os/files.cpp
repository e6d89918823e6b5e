#include "core/os/files.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdlib>

#include "core/os/fd.h"
#include "core/text.h"

namespace starctl {

Result<std::string> read_file(const std::string& path, Bytes limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  std::array<char, 16384> buffer{};
  struct stat status {};
  if (file && fstat(file.get(), &status) == 0 && status.st_size > std::ssize(buffer))
    content.reserve(std::min<std::size_t>(status.st_size, limit.count));
  while (file) {
    const ssize_t size = read(file.get(), buffer.data(), buffer.size());
    if (size == 0) return content;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) break;
    content.append(buffer.data(), static_cast<std::size_t>(size));
    if (content.size() > limit.count) return Error{fmt::format("{} is over the limit of {}", path, to_string(limit))};
  }
  return Error{fmt::format("cannot read {}: {}", path, errno_text(errno))};
}

Outcome write_file(const std::string& path, std::string_view content, IfExists policy) {
  int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
  if (policy == IfExists::refuse) flags |= O_EXCL;
  if (policy == IfExists::replace) flags |= O_TRUNC;
  if (policy == IfExists::append) flags |= O_APPEND;
  Fd file(open(path.c_str(), flags, 0600));
  // NFS reports a full disk only on close.
  if (file && write_all(file.get(), content) && close(file.release()) == 0) return Done{};
  return Error{fmt::format("cannot write {}: {}", path, errno_text(errno))};
}

std::vector<std::string> matching_paths(const std::string& glob_pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only its tilde expansion is unsafe, and that is off.
  if (glob(glob_pattern.c_str(), 0, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one once threads run.
  return value != nullptr ? value : "";
}

void raise_open_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace starctl
