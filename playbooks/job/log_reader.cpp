#include "playbooks/job/log_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "core/escape.h"
#include "core/os/fd.h"
#include "core/text.h"
#include "devices/parsing/credentials.h"
#include "diagnose/logs/flight_recorder.h"

namespace starctl {

namespace {

constexpr unsigned kLogPieceBytes = 1U << 19U;

// A job's directory also contains code, settings and checkpoints. Error messages in those are not events.
bool may_be_a_log(const std::filesystem::path& file) {
  static const std::set<std::string> others = {
      ".py",  ".pyc", ".sh",   ".sbatch",      ".slurm",  ".md",  ".yaml", ".yml",     ".toml",  ".ipynb", ".so", ".pt",
      ".pth", ".bin", ".ckpt", ".safetensors", ".distcp", ".npy", ".npz",  ".parquet", ".arrow", ".png",   ".csv"};
  return !others.contains(file.extension());
}

std::string why_unreadable(std::string_view start) {
  for (const auto& [magic, name] :
       {std::pair("\x28\xB5\x2F\xFD", "zstd"), {"\3757zXZ", "xz"}, {"BZh9", "bzip2"}, {"PK\x03\x04", "zip"}}) {
    if (start.starts_with(magic))
      return fmt::format("it is compressed with {}; decompress it, or pipe it to --log -", name);
  }
  return "";
}

// A single JSON document is a program's data. A JSON log has one object per line.
bool is_a_json_document(const std::string& path, std::string_view start) {
  return path.ends_with(".json") && !contains(start, "}\n{") && !contains(start, "}\r\n{");
}

}  // namespace

Outcome LogReader::read_path(const std::string& path) {
  namespace fs = std::filesystem;
  if (path == "-") {
    read_stream(dup(STDIN_FILENO), {"stdin"});
    return Done{};
  }
  std::error_code error;
  if (!fs::is_directory(path, error)) return read_file(path);
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator each(path, error); !error && each != fs::end(each); each.increment(error)) {
    std::error_code ignored;
    if (each->path().filename().string().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (each->is_regular_file(ignored) && may_be_a_log(each->path())) {
      files.push_back(each->path());
    }
  }
  if (error) return Error{fmt::format("cannot read the directory {}: {}", path, error.message())};
  if (files.empty()) return Error{fmt::format("the directory {} contains no log", path)};
  std::ranges::sort(files, natural_less);
  for (const auto& file : files) {
    if (const auto read = read_file(file, Found::in_a_dir); !read)
      evidence_.logs.push_back({.path = file, .problem = read.error().message});
  }
  return Done{};
}

Outcome LogReader::read_file(const std::string& path, Found found) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Error{fmt::format("cannot read {}: {}", path, errno_text(errno))};
  std::error_code error;
  const std::string real = std::filesystem::canonical(path, error);
  if (error || read_.insert(real).second) {
    read_stream(descriptor, {path}, found);
  } else {
    close(descriptor);
  }
  return Done{};
}

void LogReader::read_bytes(JobLog log, std::string_view bytes) {
  Fd memory(memfd_create("log", MFD_CLOEXEC));
  write_all(memory.get(), bytes);
  lseek(memory.get(), 0, SEEK_SET);
  read_stream(memory.release(), std::move(log));
}

// Takes ownership of the descriptor.
void LogReader::read_stream(int descriptor, JobLog log, Found found) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(descriptor, "rb"), gzclose);
  LogFilter filter(signatures_, budget_);
  // SHA-256 would take a third of the run time, and the hash is only used to identify files.
  const std::unique_ptr<XXH3_state_t, XXH_errorcode (*)(XXH3_state_t*)> hash(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(hash.get());
  std::string piece(kLogPieceBytes, '\0');
  std::optional<std::string> dump;
  for (int size = 0; stream && (size = gzread(stream.get(), piece.data(), kLogPieceBytes)) > 0;) {
    const std::string_view bytes(piece.data(), static_cast<std::size_t>(size));
    if (log.bytes == 0 && may_be_a_flight_dump(bytes)) dump.emplace();
    if (log.bytes == 0) log.problem = why_unreadable(bytes);
    if (log.bytes == 0 && !dump && found == Found::in_a_dir && is_a_json_document(log.path, bytes)) return;
    log.bytes += bytes.size();
    XXH3_128bits_update(hash.get(), bytes.data(), bytes.size());
    if (dump && dump->size() <= kLargestFlightDump) *dump += bytes;
    if (!dump) filter.feed(bytes);
  }
  int code = Z_OK;
  const std::string said = stream ? gzerror(stream.get(), &code) : "it could not be opened";
  if (!stream || code != Z_OK)
    log.problem = fmt::format("it was read only to byte {}: {}", log.bytes, trim(said.substr(said.rfind(':') + 1)));
  XXH128_canonical_t digest{};
  XXH128_canonicalFromHash(&digest, XXH3_128bits_digest(hash.get()));
  log.xxh128 = to_hex({reinterpret_cast<const char*>(digest.digest), sizeof digest.digest});
  if (dump) return add_dump(std::move(log), *dump);
  filter.finish(log);
  for (LogLine& line : log.excerpts) {
    remove_credentials(line.text, TextKind::log);
    remove_credentials(line.raised_at, TextKind::log);
  }
  evidence_.logs.push_back(std::move(log));
}

void LogReader::add_dump(JobLog log, std::string_view bytes) {
  auto dump = bytes.size() > kLargestFlightDump ? Error{"it is larger than " + to_string(Bytes{kLargestFlightDump})}
                                                : read_flight_dump(log.path, bytes);
  if (!dump) {
    log.problem = dump.error().message;
    return evidence_.logs.push_back(std::move(log));
  }
  dump->xxh128 = log.xxh128;
  dump->host = log.host;
  for (GroupPosition& group : dump->groups) {
    if (!groups_.emplace(group.name, group.first_member).second) group.members = {};
  }
  evidence_.dumps.push_back(std::move(*dump));
}

}  // namespace starctl
