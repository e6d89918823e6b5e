#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

// Tracks between which racks traffic was seen, on each plane. Tests of one rack at a time can cover every cable, and
// still miss that the racks have no routes to each other. Hosts of one rack that have different first switches count
// as different racks, so a missing or too wide `rack` hides nothing.
class RackTraffic {
 public:
  struct Tally {
    std::size_t pairs = 0;  // of racks that a plane's switches connect
    std::size_t seen = 0;
    std::size_t without_login = 0;  // racks that no run could send from
    std::string example{};          // of a pair that was not seen
    std::optional<RunIndex> oldest{};
  };

  explicit RackTraffic(const Inventory& newest);

  // Add the runs from the newest to the oldest.
  void add(const JudgedRun& run, const IdMap& in_newest, RunIndex index);
  Tally tally() const;

 private:
  struct Rack {  // one rack's ports on one plane
    std::string name;
    PlaneId plane{};
    bool has_login = false;            // in any run
    std::set<std::size_t> networks{};  // the sets of connected switches that its ports lead to
  };
  static constexpr std::uint32_t kNone = UINT32_MAX;

  const Inventory& newest_;
  std::vector<Rack> racks_;
  std::vector<std::uint32_t> rack_of_port_;
  std::vector<std::vector<std::uint32_t>> newest_run_;  // for each rack, with each rack before it
};

}  // namespace starctl
