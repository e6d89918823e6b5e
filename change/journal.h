#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/fd.h"
#include "core/result.h"

namespace starctl {

constexpr int kJournalVersion = 1;

// One thing done to a device, and the command that takes it back.
struct Change {
  std::string kind;
  std::string target;  // DEVICE:PORT
  std::string runner;  // the device that runs the commands
  std::string command;
  std::string undo;
  std::string id{};  // given by the journal
};

// STARCTL_STATE_DIR, or else the one place that a controller's operators share.
std::string shared_state_folder();

// A cluster's changes, each written before it is made. Whoever holds the journal is the only one who may change that
// cluster, so what it finds unfinished was left by a run that died. docs/journal.md has the format.
class Journal {
 public:
  static bool exists(const std::string& state_folder, const std::string& cluster);
  static bool is_held(const std::string& state_folder, const std::string& cluster);
  static Result<Journal> open(const std::string& state_folder, const std::string& cluster);

  const std::vector<Change>& unfinished() const { return unfinished_; }

  // Both return once it is on disk.
  Outcome begin(std::vector<Change>& changes);
  Outcome finish(const std::set<std::string>& ids);

 private:
  Journal(std::string path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  Outcome load();
  Outcome append(const std::string& lines);

  std::string path_;
  Fd lock_;
  std::vector<Change> unfinished_;
};

}  // namespace starctl
