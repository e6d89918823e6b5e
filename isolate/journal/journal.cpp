#include "isolate/journal/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <thread>

#include "core/escape.h"
#include "core/os/files.h"
#include "core/os/random.h"
#include "core/text.h"
#include "isolate/journal/journal_tables.h"

namespace starctl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSharedState = "/var/lib/starctl";
constexpr mode_t kOwnerAndGroup = 0660;

struct JournalFiles {
  JournalFiles(const std::string& state_folder, const std::string& cluster)
      : folder(state_folder + "/journal"),
        stem(fmt::format("{}/{}", folder, replace_all(percent_encode(cluster), "/", "%2F"))) {}

  std::string folder;
  std::string stem;
  std::string database = stem + ".db";
  std::string lines = stem + ".jsonl";  // of version 1
  std::string lock = lines + ".lock";   // the same in every version, so that they take turns too
};

bool is_there(const std::string& path) { return access(path.c_str(), F_OK) == 0; }
// A user outside the operators' group cannot look into the folder.
bool may_be_there(const std::string& path) { return is_there(path) || errno == EACCES; }

// The next operator must be able to write it too, whatever this one's umask.
Fd open_shared(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, kOwnerAndGroup));
  const int failure = errno;
  if (file) fchmod(file.get(), kOwnerAndGroup);
  errno = failure;
  return file;
}

Error unwritable(const std::string& path, const std::string& why) {
  return {fmt::format("cannot write the journal {}: {}", path, why),
          fmt::format("Make the folder for the operators' group, as in `sudo install -d -m 2770 -g GROUP {}`, or name "
                      "another with --state-dir.",
                      kSharedState)};
}

Outcome prepare_folder(const std::string& state_folder, const JournalFiles& files) {
  std::error_code error;
  if (fs::create_directories(files.folder, error))
    fs::permissions(files.folder, fs::perms::owner_all | fs::perms::group_all | fs::perms::set_gid, error);
  if (error) return unwritable(files.database, error.message());
  // Its commands are run as root on the cluster.
  struct stat status {};
  if (stat(files.folder.c_str(), &status) != 0 || (status.st_mode & S_IWOTH) != 0 ||
      (stat(state_folder.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0))
    return Error{fmt::format("anyone may write to {}, so its journal cannot be trusted", state_folder),
                 "Name a folder that only operators can write, with --state-dir."};
  return Done{};
}

Error damaged(const std::string& path, const std::string& why) {
  return {fmt::format("cannot read the journal {}: {}", path, why),
          "If it is damaged, put a copy back; or move it away, and bring back by hand what it held."};
}

// A new journal gets its name only once it has its tables, so one without them has been damaged.
Outcome create_journal(const std::string& path) {
  const std::string draft = path + ".new";
  std::error_code error;
  // SQLite would play back the rollback file of an earlier file of either name.
  for (const auto& leftover : {draft, draft + "-journal", path + "-journal"}) fs::remove(leftover, error);
  if (!open_shared(draft)) return unwritable(path, errno_text(errno));
  {
    auto database = Database::open(draft);
    const auto made = database ? database->transaction([&] { upgrade_tables(*database); }) : database.error();
    if (!made) return unwritable(path, made.error().message);
  }
  fs::rename(draft, path, error);
  return error ? Outcome(unwritable(path, error.message())) : Done{};
}

// `since` is the version that brought the tables.
template <class T>
Result<std::vector<T>> read_tables(Database& database, const std::string& path, int since,
                                   const std::function<Result<std::vector<T>>()>& stored) {
  Result<std::vector<T>> rows = std::vector<T>();
  const auto read = database.transaction([&] {
    const int version = version_of(database);
    if (version > kJournalVersion) {
      rows = Error{"it needs a newer starctl"};
    } else if (const auto whole = check_tables(database); !whole) {
      rows = whole.error();
    } else if (version >= since) {
      rows = stored();
    }
  });
  if (read && rows) return rows;
  return damaged(path, (read ? rows.error() : read.error()).message);
}

Result<std::vector<Isolation>> read_isolations(Database& database, const std::string& path, WallTime closed_since) {
  return read_tables<Isolation>(database, path, 2, [&] { return stored_isolations(database, closed_since); });
}

Result<std::vector<Rollout>> read_rollouts(Database& database, const std::string& path) {
  return read_tables<Rollout>(database, path, 3, [&] { return stored_rollouts(database); });
}

template <class T>
Result<std::vector<T>> peek_at(const std::string& path, const std::function<Result<std::vector<T>>(Database&)>& read) {
  if (!may_be_there(path)) return std::vector<T>();
  auto database = Database::open(path);
  if (!database)
    return Error{fmt::format("cannot read the journal {}: {}", path, database.error().message),
                 "Join the operators' group."};
  return read(*database);
}

}  // namespace

WallTime wall_time() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

std::string shared_state_folder() {
  const std::string chosen = environment_value("STARCTL_STATE_DIR");
  return chosen.empty() ? kSharedState : chosen;
}

bool Journal::exists(const std::string& state_folder, const std::string& cluster) {
  const JournalFiles files(state_folder, cluster);
  return may_be_there(files.database) || may_be_there(files.lines);
}

Result<std::vector<Isolation>> Journal::peek(const std::string& state_folder, const std::string& cluster,
                                             WallTime closed_since) {
  const std::string path = JournalFiles(state_folder, cluster).database;
  return peek_at<Isolation>(path, [&](Database& database) { return read_isolations(database, path, closed_since); });
}

Result<std::vector<Rollout>> Journal::peek_rollouts(const std::string& state_folder, const std::string& cluster) {
  const std::string path = JournalFiles(state_folder, cluster).database;
  return peek_at<Rollout>(path, [&](Database& database) { return read_rollouts(database, path); });
}

Result<FabricChanges> Journal::peek_fabric_changes(const std::string& state_folder, const std::string& cluster) {
  const std::string path = JournalFiles(state_folder, cluster).database;
  const auto counts = peek_at<FabricChanges>(path, [&](Database& database) {
    return read_tables<FabricChanges>(database, path, 2, [&] { return std::vector{count_fabric_changes(database)}; });
  });
  if (!counts) return counts.error();
  return counts->empty() ? FabricChanges{} : counts->front();
}

Result<std::vector<Rollout>> Journal::rollouts() { return read_rollouts(database_, path_); }

Result<Journal> Journal::open(const std::string& state_folder, const std::string& cluster, Millis patience) {
  const JournalFiles files(state_folder, cluster);
  if (const auto prepared = prepare_folder(state_folder, files); !prepared) return prepared.error();
  Fd lock = open_shared(files.lock);
  if (!lock) return unwritable(files.database, errno_text(errno));
  for (const auto deadline = Clock::now() + patience; flock(lock.get(), LOCK_EX | LOCK_NB) != 0;) {
    if (Clock::now() >= deadline)
      return Error{fmt::format("another starctl is changing {}", cluster), "Wait for it to end.", ErrorKind::timed_out};
    std::this_thread::sleep_for(Millis(20));
  }
  if (const auto created = is_there(files.database) ? Done{} : create_journal(files.database); !created)
    return created.error();
  auto database = Database::open(files.database);
  if (!database) return unwritable(files.database, database.error().message);
  Journal journal(files.database, std::move(lock), std::move(*database));
  if (const auto loaded = journal.load(files.lines); !loaded) return loaded.error();
  return journal;
}

Outcome Journal::load(const std::string& older_file) {
  auto isolations = read_isolations(database_, path_, wall_time() - kRememberedFor);
  if (!isolations) return isolations.error();
  isolations_ = std::move(*isolations);
  const auto text = is_there(older_file) ? read_file(older_file, Bytes{std::uint64_t{1} << 30U}) : std::string();
  const auto older = text ? read_journal_lines(older_file, *text) : text.error();
  if (!older) return older.error();
  auto loaded = write([&] {
    upgrade_tables(database_);
    for (const Change& change : *older) insert_change(database_, change);
    unfinished_ = unfinished_changes(database_);
  });
  std::error_code ignored;
  if (loaded) fs::rename(older_file, fmt::format("{}.{}", older_file, wall_time().time_since_epoch().count()), ignored);
  return loaded;
}

Outcome Journal::write(const std::function<void()>& work) {
  const auto written = database_.transaction(work);
  return written ? written : unwritable(path_, written.error().message);
}

Outcome Journal::begin(std::vector<Change>& changes) {
  for (Change& change : changes) change.id = to_hex(random_bytes(8));
  auto written = write([&] {
    for (const Change& change : changes) insert_change(database_, change);
  });
  if (written) unfinished_.insert(unfinished_.end(), changes.begin(), changes.end());
  return written;
}

Outcome Journal::finish(const std::set<std::string>& ids) {
  std::erase_if(unfinished_, [&](const Change& change) { return ids.contains(change.id); });
  return write([&] {
    for (const auto& id : ids) mark_undone(database_, id);
  });
}

Outcome Journal::store(Rollout& rollout, const std::vector<std::size_t>& places) {
  return write([&] { store_rollout(database_, rollout, places); });
}

Outcome Journal::store(Isolation& isolation, std::vector<Isolation> heirs) {
  heirs.insert(heirs.begin(), isolation);
  auto written = write([&] {
    for (Isolation& each : heirs) store_isolation(database_, each);
  });
  if (!written) return written;
  isolation = heirs.front();
  for (const Isolation& each : heirs) {
    const auto known =
        std::find_if(isolations_.begin(), isolations_.end(), [&](const Isolation& old) { return old.id == each.id; });
    (known == isolations_.end() ? isolations_.emplace_back() : *known) = each;
  }
  return written;
}

}  // namespace starctl
