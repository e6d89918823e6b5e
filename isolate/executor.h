#pragma once

#include <map>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"
#include "isolate/journal/journal.h"

namespace starctl {

// Makes temporary changes to devices. Each change is written to the journal first, with the command that undoes it.
class Executor {
 public:
  Executor(Fleet& fleet, const Inventory& inventory, Journal journal)
      : fleet_(fleet), inventory_(inventory), journal_(std::move(journal)) {}

  // Runs nothing unless every change is in the journal. A failed change may be half made, so it is undone too.
  Result<std::vector<Outcome>> apply(std::vector<Change> changes);

  // Undoes every unfinished change in the journal, whichever run made it. Returns the failures, by target.
  std::map<std::string, Error> undo_all();

  std::size_t unfinished() const { return journal_.unfinished().size(); }
  Journal& journal() { return journal_; }

 private:
  std::map<std::string, Error> try_undoing();

  Fleet& fleet_;
  const Inventory& inventory_;
  Journal journal_;
};

// Called at the start of every run. It cleans up after a run that died, and records which parts are isolated. Returns
// messages for the user.
std::vector<std::string> recover(Fleet& fleet, const Inventory& inventory, const std::string& state_dir);

}  // namespace starctl
