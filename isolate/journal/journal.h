#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/os/fd.h"
#include "isolate/journal/database.h"
#include "reports/model/configuration.h"

namespace starctl {

constexpr int kJournalVersion = 3;
constexpr std::chrono::days kRememberedFor{7};

// One thing done to a device for a while, and the command that takes it back.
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

// STARCTL_STATE_DIR, or else the one place that a controller's operators share.
std::string shared_state_folder();

// A cluster's changes, each written before it is made. Whoever holds the journal is the only one who may change that
// cluster, so what it finds under way was left by a run that died. docs/journal.md has the format.
class Journal {
 public:
  static bool exists(const std::string& state_folder, const std::string& cluster);

  // It waits so long for another holder.
  static Result<Journal> open(const std::string& state_folder, const std::string& cluster, Millis patience = {});
  // The open ones and the lately closed, oldest first. It needs no turn, and makes no file.
  static Result<std::vector<Isolation>> peek(const std::string& state_folder, const std::string& cluster,
                                             WallTime closed_since = wall_time() - kRememberedFor);

  // The last that is not rolled back, and any with an edit under way; oldest first. It needs no turn either.
  static Result<std::vector<Rollout>> peek_rollouts(const std::string& state_folder, const std::string& cluster);
  Result<std::vector<Rollout>> rollouts();
  static Result<FabricChanges> peek_fabric_changes(const std::string& state_folder, const std::string& cluster);

  const std::vector<Change>& unfinished() const { return unfinished_; }
  const std::vector<Isolation>& isolations() const { return isolations_; }

  // These return once it is on disk.
  Outcome begin(std::vector<Change>& changes);
  Outcome finish(const std::set<std::string>& ids);
  // Together with those that take over from it.
  Outcome store(Isolation& isolation, std::vector<Isolation> heirs = {});
  // With its edits at these places.
  Outcome store(Rollout& rollout, const std::vector<std::size_t>& places);

 private:
  Journal(std::string path, Fd lock, Database database)
      : path_(std::move(path)), lock_(std::move(lock)), database_(std::move(database)) {}

  Outcome load();
  Outcome write(const std::function<void()>& work);

  std::string path_;
  Fd lock_;
  Database database_;
  std::vector<Change> unfinished_;
  std::vector<Isolation> isolations_;
};

}  // namespace starctl
