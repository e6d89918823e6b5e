#pragma once

#include <functional>
#include <memory>
#include <set>
#include <vector>

#include "agent/load/rail_rank.h"

namespace starctl::agent {

// One host's part in the built-in collectives. Each rail carries an equal share, in a thread on its NIC's NUMA node.
class HostRank {
 public:
  // Connects to every peer that these collectives, or the plans in `more`, exchange data with.
  HostRank(const RankSetup& setup, const std::vector<CollectiveSpec>& specs, const std::vector<CollectivePlan>& more,
           Group& group);

  std::size_t rails() const { return rails_.size(); }
  RailRank& first_rail() { return *rails_.front(); }
  // One rail's share of each spec.
  const std::vector<CollectivePlan>& plans(std::size_t rail) const { return plans_[rail]; }
  void on_every_rail(const std::function<void(std::size_t, RailRank&)>& work);
  std::vector<Reroute> reroutes();

 private:
  void in_threads(const std::function<void(std::size_t)>& work);
  void connect(const std::set<Rank>& peers);

  const RankSetup& setup_;
  Group& group_;
  std::vector<std::vector<CollectivePlan>> plans_;
  std::vector<std::unique_ptr<RailRank>> rails_;
};

}  // namespace starctl::agent
