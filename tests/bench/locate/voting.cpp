#include "tests/bench/locate/voting.h"

#include <algorithm>

namespace starctl {

std::vector<CableId> vote(const std::vector<InventedFlow>& flows, double least_share) {
  std::vector<const InventedFlow*> voters;
  for (const InventedFlow& flow : flows) {
    if (flow.has_lost) voters.push_back(&flow);
  }
  const double least = least_share * static_cast<double>(voters.size());
  std::vector<CableId> named;
  while (!voters.empty()) {
    std::map<CableId, double> votes;
    for (const InventedFlow* flow : voters) {
      for (const PortId arrival : flow->known_arrivals)
        votes[cable_of(arrival)] += 1 / static_cast<double>(flow->length);
    }
    const auto first =
        std::max_element(votes.begin(), votes.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
    if (first->second < least) break;
    named.push_back(first->first);
    std::erase_if(voters, [&](const InventedFlow* flow) {
      return std::any_of(flow->known_arrivals.begin(), flow->known_arrivals.end(),
                         [&](PortId arrival) { return cable_of(arrival) == named.back(); });
    });
  }
  return named;
}

}  // namespace starctl
