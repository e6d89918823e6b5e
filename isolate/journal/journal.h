#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/os/fd.h"
#include "isolate/journal/database.h"
#include "reports/model/configuration.h"

namespace starctl {

constexpr int kJournalVersion = 3;
constexpr std::chrono::days kRecentHistory{7};

// A temporary change to a device, and the command that undoes it.
struct Change {
  std::string kind;
  std::string target;  // DEVICE:PORT
  std::string runner;  // the device that runs the commands
  std::string command;
  std::string undo;
  std::string id{};  // given by the journal
};

// How many changes to the fabric the journal has ever recorded.
struct FabricChanges {
  std::int64_t isolation_steps = 0;  // of cables and switches
  std::int64_t ports_tested = 0;
  std::int64_t devices_configured = 0;
};

WallTime wall_time();

// Returns STARCTL_STATE_DIR, or else the default directory that all operators of this machine share.
std::string shared_state_dir();

// Records each change to a cluster before it is made. Only the process that has the journal open may change the
// cluster, so a change that it finds in progress was left by a run that died. docs/isolation.md has the format.
class Journal {
 public:
  static bool exists(const std::string& state_dir, const std::string& cluster);

  // Waits this long for another starctl to release the journal's lock.
  static Result<Journal> open(const std::string& state_dir, const std::string& cluster, Millis timeout = {});
  // Returns the open isolations and the recently closed ones, oldest first. The `peek` functions take no lock and
  // create no file.
  static Result<std::vector<Isolation>> peek(const std::string& state_dir, const std::string& cluster,
                                             WallTime closed_since = wall_time() - kRecentHistory);

  // Returns the last rollout that is not rolled back, and any that has an edit in progress, oldest first.
  static Result<std::vector<Rollout>> peek_rollouts(const std::string& state_dir, const std::string& cluster);
  Result<std::vector<Rollout>> rollouts();
  static Result<FabricChanges> peek_fabric_changes(const std::string& state_dir, const std::string& cluster);

  const std::vector<Change>& unfinished() const { return unfinished_; }
  const std::vector<Isolation>& isolations() const { return isolations_; }

  // These return once the data is on disk.
  Outcome begin(std::vector<Change>& changes);
  Outcome finish(const std::set<std::string>& ids);
  // Stores the isolation and those that take over from it, in one transaction.
  Outcome store(Isolation& isolation, std::vector<Isolation> successors = {});
  // Stores the rollout and its edits at these indices.
  Outcome store(Rollout& rollout, const std::vector<std::size_t>& places);

 private:
  Journal(std::string path, Fd lock, Database database)
      : path_(std::move(path)), lock_(std::move(lock)), database_(std::move(database)) {}

  Outcome write(const std::function<void()>& work);

  std::string path_;
  Fd lock_;
  Database database_;
  std::vector<Change> unfinished_;
  std::vector<Isolation> isolations_;
};

}  // namespace starctl
