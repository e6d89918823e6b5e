#include "isolate/journal/journal.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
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
  JournalFiles(const std::string& state_dir, const std::string& cluster)
      : dir(state_dir + "/journal"),
        stem(fmt::format("{}/{}", dir, replace_all(percent_encode(cluster), "/", "%2F"))) {}

  std::string dir;
  std::string stem;
  std::string database = stem + ".db";
  std::string unreleased = stem + ".jsonl";  // a journal of version 1, which is refused
  std::string lock = stem + ".jsonl.lock";   // released versions lock this name too
};

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }
// A user outside the operators' group cannot see whether the file exists.
bool file_may_exist(const std::string& path) { return file_exists(path) || errno == EACCES; }

// Other operators must be able to write the file, whatever this user's umask is.
Fd open_shared(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, kOwnerAndGroup));
  const int failure = errno;
  if (file) fchmod(file.get(), kOwnerAndGroup);
  errno = failure;
  return file;
}

Error unwritable(const std::string& path, const std::string& why) {
  return {
      fmt::format("cannot write the journal {}: {}", path, why),
      fmt::format("Create the directory for the operators' group, as in `sudo install -d -m 2770 -g GROUP {}`, or name "
                  "another with --state-dir.",
                  kSharedState)};
}

Outcome prepare_dir(const std::string& state_dir, const JournalFiles& files) {
  std::error_code error;
  if (fs::create_directories(files.dir, error))
    fs::permissions(files.dir, fs::perms::owner_all | fs::perms::group_all | fs::perms::set_gid, error);
  if (error) return unwritable(files.database, error.message());
  // The journal's commands are run as root on the cluster.
  struct stat status {};
  if (stat(files.dir.c_str(), &status) != 0 || (status.st_mode & S_IWOTH) != 0 ||
      (stat(state_dir.c_str(), &status) == 0 && (status.st_mode & S_IWOTH) != 0))
    return Error{fmt::format("anyone may write to {}, so its journal cannot be trusted", state_dir),
                 "Name a directory that only operators can write, with --state-dir."};
  return Done{};
}

Error damaged(const std::string& path, const std::string& why) {
  return {fmt::format("cannot read the journal {}: {}", path, why),
          "If it is damaged, restore it from a backup. Otherwise move it away, and undo its changes by hand."};
}

// A new journal is renamed into place only after its tables exist. So a journal without tables is damaged.
Outcome create_journal(const std::string& path) {
  const std::string draft = path + ".new";
  std::error_code error;
  // SQLite would apply a rollback file left by an earlier database of either name.
  for (const auto& leftover : {draft, draft + "-journal", path + "-journal"}) fs::remove(leftover, error);
  if (!open_shared(draft)) return unwritable(path, errno_text(errno));
  {
    auto database = Database::open(draft);
    const auto made = database ? database->transaction([&] { create_tables(*database); }) : database.error();
    if (!made) return unwritable(path, made.error().message);
  }
  fs::rename(draft, path, error);
  return error ? Outcome(unwritable(path, error.message())) : Done{};
}

// Checks the tables and reads them, in one transaction.
template <class T>
Result<T> read_tables(Database& database, const std::string& path, const std::function<Result<T>(Database&)>& read) {
  Result<T> rows = T();
  const auto ended = database.transaction([&] {
    const Outcome checked = check_tables(database);
    rows = checked ? read(database) : checked.error();
  });
  if (ended && rows) return rows;
  return damaged(path, (ended ? rows.error() : ended.error()).message);
}

// Refuses a journal of version 1. Ignoring it would hide the changes that it lists.
Outcome refuse_unreleased(const JournalFiles& files) {
  if (!file_exists(files.unreleased)) return Done{};
  return Error{fmt::format("cannot read the journal {}: it has version 1, which was never released", files.unreleased),
               "Undo the changes that it lists by hand, then move it away."};
}

// Reads without the lock. A cluster that has no journal has no rows.
template <class T>
Result<T> peek_at(const JournalFiles& files, const std::function<Result<T>(Database&)>& read) {
  if (const auto released = refuse_unreleased(files); !released) return released.error();
  if (!file_may_exist(files.database)) return T();
  auto database = Database::open(files.database);
  if (!database)
    return Error{fmt::format("cannot read the journal {}: {}", files.database, database.error().message),
                 "Join the operators' group."};
  return read_tables(*database, files.database, read);
}

}  // namespace

WallTime wall_time() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

std::string shared_state_dir() {
  const std::string chosen = environment_value("STARCTL_STATE_DIR");
  return chosen.empty() ? kSharedState : chosen;
}

bool Journal::exists(const std::string& state_dir, const std::string& cluster) {
  const JournalFiles files(state_dir, cluster);
  return file_may_exist(files.database) || file_may_exist(files.unreleased);
}

Result<std::vector<Isolation>> Journal::peek(const std::string& state_dir, const std::string& cluster,
                                             WallTime closed_since) {
  return peek_at<std::vector<Isolation>>({state_dir, cluster},
                                         [&](Database& database) { return stored_isolations(database, closed_since); });
}

Result<std::vector<Rollout>> Journal::peek_rollouts(const std::string& state_dir, const std::string& cluster) {
  return peek_at<std::vector<Rollout>>({state_dir, cluster}, stored_rollouts);
}

Result<FabricChanges> Journal::peek_fabric_changes(const std::string& state_dir, const std::string& cluster) {
  return peek_at<FabricChanges>({state_dir, cluster}, count_fabric_changes);
}

Result<std::vector<Rollout>> Journal::rollouts() {
  return read_tables<std::vector<Rollout>>(database_, path_, stored_rollouts);
}

Result<Journal> Journal::open(const std::string& state_dir, const std::string& cluster, Millis timeout) {
  const JournalFiles files(state_dir, cluster);
  if (const auto prepared = prepare_dir(state_dir, files); !prepared) return prepared.error();
  if (const auto released = refuse_unreleased(files); !released) return released.error();
  Fd lock = open_shared(files.lock);
  if (!lock) return unwritable(files.database, errno_text(errno));
  for (const auto deadline = Clock::now() + timeout; flock(lock.get(), LOCK_EX | LOCK_NB) != 0;) {
    if (Clock::now() >= deadline)
      return Error{fmt::format("another starctl is changing {}", cluster), "Wait for it to end.", ErrorKind::timed_out};
    std::this_thread::sleep_for(Millis(20));
  }
  if (const auto created = file_exists(files.database) ? Done{} : create_journal(files.database); !created)
    return created.error();
  auto database = Database::open(files.database);
  if (!database) return unwritable(files.database, database.error().message);
  Journal journal(files.database, std::move(lock), std::move(*database));
  auto isolations = read_tables<std::vector<Isolation>>(journal.database_, journal.path_, [&](Database& opened) {
    journal.unfinished_ = unfinished_changes(opened);
    return stored_isolations(opened, wall_time() - kRecentHistory);
  });
  if (!isolations) return isolations.error();
  journal.isolations_ = std::move(*isolations);
  return journal;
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
  if (!written) return written;
  for (const Change& change : changes) {
    spdlog::info("{}: change {} journalled: {} runs `{}`", change.target, change.id, change.runner, change.command);
    unfinished_.push_back(change);
  }
  return written;
}

Outcome Journal::finish(const std::set<std::string>& ids) {
  std::erase_if(unfinished_, [&](const Change& change) { return ids.contains(change.id); });
  return write([&] {
    for (const auto& id : ids) mark_undone(database_, id);
  });
}

Outcome Journal::store(Rollout& rollout, const std::vector<std::size_t>& places) {
  auto written = write([&] { store_rollout(database_, rollout, places); });
  if (!written) return written;
  for (const std::size_t place : places) {
    const Edit& edit = rollout.edits[place];
    spdlog::info("{}: rollout {} journalled as {}{}{}", edit.device, rollout.id, name_of(edit.state),
                 edit.note.empty() ? "" : ": ", edit.note);
  }
  return written;
}

Outcome Journal::store(Isolation& isolation, std::vector<Isolation> successors) {
  successors.insert(successors.begin(), isolation);
  auto written = write([&] {
    for (Isolation& each : successors) store_isolation(database_, each);
  });
  if (!written) return written;
  isolation = successors.front();
  for (const Isolation& each : successors) {
    spdlog::info("{}: isolation {} journalled as {}{}{}", each.target, each.id, name_of(each.state),
                 each.note.empty() ? "" : ": ", each.note);
    const auto known = std::ranges::find(isolations_, each.id, &Isolation::id);
    (known == isolations_.end() ? isolations_.emplace_back() : *known) = each;
  }
  return written;
}

}  // namespace starctl
