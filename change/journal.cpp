#include "change/journal.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "core/escape.h"
#include "core/files.h"
#include "core/random.h"
#include "core/text.h"
#include "remote/ssh/config.h"

namespace starctl {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kSharedState = "/var/lib/starctl";
constexpr std::uintmax_t kLongestJournal = 8 << 20;
constexpr mode_t kOwnerAndGroup = 0660;

std::string journal_path(const std::string& state_folder, const std::string& cluster) {
  return concat(state_folder, "/journal/", replace_all(percent_encode(cluster), "/", "%2F"), ".jsonl");
}

std::int64_t seconds_now() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

std::string journal_line(const char* event, const std::string& id, const Json& more) {
  Json line{{"version", kJournalVersion},
            {"event", event},
            {"id", id},
            {"time", seconds_now()},
            {"user", ssh::local_user().name}};
  line.update(more);
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

// The next operator must be able to write it too, whatever this one's umask.
Fd open_shared(const std::string& path, int flags) {
  Fd file(::open(path.c_str(), flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, kOwnerAndGroup));
  const int failure = errno;
  if (file) fchmod(file.get(), kOwnerAndGroup);
  errno = failure;
  return file;
}

Error unwritable(const std::string& path, const std::string& why) {
  return {concat("cannot write the journal ", path, ": ", why),
          concat("Make the folder for the operators' group, as in `sudo install -d -m 2770 -g GROUP ", kSharedState,
                 "`, or name another with --state-dir.")};
}

}  // namespace

std::string shared_state_folder() {
  const std::string chosen = environment_value("STARCTL_STATE_DIR");
  return chosen.empty() ? kSharedState : chosen;
}

bool Journal::exists(const std::string& state_folder, const std::string& cluster) {
  return access(journal_path(state_folder, cluster).c_str(), F_OK) == 0;
}

bool Journal::is_held(const std::string& state_folder, const std::string& cluster) {
  const Fd lock(::open((journal_path(state_folder, cluster) + ".lock").c_str(), O_RDONLY | O_CLOEXEC));
  return lock && flock(lock.get(), LOCK_SH | LOCK_NB) != 0;
}

Result<Journal> Journal::open(const std::string& state_folder, const std::string& cluster) {
  const std::string path = journal_path(state_folder, cluster);
  const fs::path folder = fs::path(path).parent_path();
  std::error_code error;
  if (fs::create_directories(folder, error))
    fs::permissions(folder, fs::perms::owner_all | fs::perms::group_all | fs::perms::set_gid, error);
  if (error) return unwritable(path, error.message());
  // Its commands are run as root on the cluster.
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || (status.st_mode & S_IWOTH) != 0 ||
      (stat(state_folder.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0))
    return Error{concat("anyone may write to ", state_folder, ", so its journal cannot be trusted"),
                 "Name a folder that only operators can write, with --state-dir."};
  Fd lock = open_shared(path + ".lock", O_RDWR);
  if (!lock) return unwritable(path, errno_text(errno));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    return Error{concat("another starctl is changing ", cluster), "Wait for it to end."};
  Journal journal(path, std::move(lock));
  if (const auto loaded = journal.load(); !loaded) return loaded.error();
  return journal;
}

Outcome Journal::load() {
  if (access(path_.c_str(), F_OK) != 0) return Done{};
  const auto text = read_file(path_, Bytes{std::uint64_t{1} << 30U});
  if (!text) return text.error();
  std::map<std::string, Change> open_changes;
  for (const auto line : split_lines(*text)) {
    // A line that was cut short never reached the disk whole, so its change was never made.
    const Json entry = Json::parse(line, nullptr, false);
    if (!entry.is_object()) continue;
    const auto member = [&](const char* name) {
      return entry.contains(name) && entry[name].is_string() ? entry[name].get<std::string>() : "";
    };
    if (!entry.contains("version") || entry["version"] != kJournalVersion)
      return Error{path_ + " needs a newer starctl"};
    if (member("event") == "begin")
      open_changes[member("id")] = {member("kind"),    member("target"), member("runner"),
                                    member("command"), member("undo"),   member("id")};
    if (member("event") == "undone") open_changes.erase(member("id"));
  }
  for (auto& [id, change] : open_changes) unfinished_.push_back(std::move(change));
  std::error_code ignored;
  if (unfinished_.empty() && text->size() > kLongestJournal)
    fs::rename(path_, concat(path_, '.', seconds_now()), ignored);
  return Done{};
}

Outcome Journal::append(const std::string& lines) {
  const Fd file = open_shared(path_, O_WRONLY | O_APPEND);
  const Fd folder(::open(fs::path(path_).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // The blank line ends whatever an earlier run left unended.
  if (!file || !write_all(file.get(), "\n" + lines) || fsync(file.get()) != 0)
    return unwritable(path_, errno_text(errno));
  fsync(folder.get());
  return Done{};
}

Outcome Journal::begin(std::vector<Change>& changes) {
  std::string lines;
  for (Change& change : changes) {
    change.id = to_hex(random_bytes(8));
    lines += journal_line("begin", change.id,
                          {{"kind", change.kind},
                           {"target", change.target},
                           {"runner", change.runner},
                           {"command", change.command},
                           {"undo", change.undo}});
  }
  const auto written = append(lines);
  if (written) unfinished_.insert(unfinished_.end(), changes.begin(), changes.end());
  return written;
}

Outcome Journal::finish(const std::set<std::string>& ids) {
  std::string lines;
  for (const auto& id : ids) lines += journal_line("undone", id, Json::object());
  std::erase_if(unfinished_, [&](const Change& change) { return ids.contains(change.id); });
  return ids.empty() ? Done{} : append(lines);
}

}  // namespace starctl
