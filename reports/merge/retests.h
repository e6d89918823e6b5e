#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

// What newer runs have judged, check by check. Only that replaces an older result: a part that was skipped, could not
// be told, or lay outside a run's selection keeps its old one.
class Retests {
 public:
  explicit Retests(const Inventory& newest) : newest_(newest) {}

  void add(const JudgedRun& run, const Renumbering& in_newest);
  bool replace(const Finding& finding, const JudgedRun& old, const Renumbering& in_newest) const;

 private:
  struct OfCheck {
    std::vector<bool> devices;
    std::vector<bool> ports;          // judged
    std::vector<bool> reached_ports;  // selected, and with nothing left untold
    bool is_whole = false;            // over the whole plan, with nothing left untold
  };

  const Inventory& newest_;
  std::map<std::string, OfCheck> checks_;
};

}  // namespace starctl
