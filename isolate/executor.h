#pragma once

#include <map>
#include <string>
#include <vector>

#include "devices/fleet/fleet.h"
#include "isolate/journal/journal.h"

namespace starctl {

// The one way by which starctl changes a device: into the journal first, and always with a way back.
class Executor {
 public:
  Executor(Fleet& fleet, const Inventory& inventory, Journal journal)
      : fleet_(fleet), inventory_(inventory), journal_(std::move(journal)) {}

  // Nothing is done unless all are in the journal. One that failed may be half made, and is undone like the others.
  Result<std::vector<Outcome>> apply(std::vector<Change> changes);

  // Undoes all that the journal holds as unfinished, whichever run made it. Returns those that remain, by target.
  std::map<std::string, Error> undo_all();

  std::size_t unfinished() const { return journal_.unfinished().size(); }
  Journal& journal() { return journal_; }

 private:
  std::map<std::string, Error> try_undoing();

  Fleet& fleet_;
  const Inventory& inventory_;
  Journal journal_;
};

// For the start of every run: settles what a run that died left behind, and records what is isolated.
// Returns what there is to tell the user.
std::vector<std::string> recover(Fleet& fleet, const Inventory& inventory, const std::string& state_folder);

}  // namespace starctl
