#pragma once

#include <map>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

// Finds the parts that were exchanged between runs, by their serial numbers. Add the runs from the newest to the
// oldest.
class Exchanges {
 public:
  explicit Exchanges(const Inventory& newest) : newest_(newest) {}

  void add(const JudgedRun& run, const IdMap& in_newest, RunIndex index);

  // A test counts for an exchanged part only if its run read the new serial number, or is newer than one that did.
  bool counts_for(DeviceId device, const AcceptanceTraits& stage, RunIndex run) const;
  bool counts_for(CableId cable, const AcceptanceTraits& stage, RunIndex run) const;

  // Returns the map without the parts that were exchanged after the run that was added last.
  IdMap without_exchanged(const JudgedRun& run, IdMap in_newest, const AcceptanceTraits& stage) const;

  const std::vector<Exchange>& all() const { return all_; }

 private:
  // A device's parts of one kind are compared as a set, because their names can change at a reboot. A module is
  // compared with the one in the same port.
  using Place = std::tuple<DeviceId, AssetKind, std::string>;
  using Serials = std::map<std::string, std::string>;  // by component

  struct Installed {
    Serials serials;   // in the newest run that read them
    RunIndex since{};  // the oldest run so far that read the same
    bool was_changed = false;
  };

  void note_change(const Place& place, const Installed& now, const Serials& before);

  const Inventory& newest_;
  std::map<Place, Installed> installed_;
  std::vector<Exchange> all_;
  std::multimap<DeviceId, std::size_t> of_device_;  // indexes into `all_`
  std::multimap<CableId, std::size_t> of_cable_;
};

// The cables of the plan that a module may serve. These are all of a host's if the plan has another name for the port.
std::vector<CableId> cables_of_module(const Inventory& inventory, DeviceId device, const std::string& port);

}  // namespace starctl
