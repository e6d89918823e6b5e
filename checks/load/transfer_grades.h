#pragma once

#include <string>
#include <vector>

#include "checks/check.h"
#include "checks/load/blame.h"

namespace starctl {

// Transfers that should go alike: the same operation and size, between ports of one plane and planned speed. A part is
// a direction of a cable, by the port where it arrives; for traffic both ways, and for a loopback, it is one port.
struct TransferClass {
  bool is_loopback = false;
  TransferSpec spec{};
  std::vector<const Transfer*> transfers{};
  std::vector<Attempt> attempts{};  // one for each
  Blame blame{};
  double typical = 0;  // the median of the ports' best scores
  double least = 0;    // for a good score
  double floor = 0;    // by the link's rate and the profile
  std::string expected{};
  std::string shortfall{};  // what even the typical port misses

  bool is_directed() const { return !is_loopback && !spec.both_ways && spec.measure == Measure::bandwidth; }
};

// It points into the facts.
struct TransferGrades {
  std::vector<TransferClass> classes;
};

TransferGrades grade_transfers(const Cluster& cluster);
// More is better: bits a second, or messages a second at the median latency.
double score_of(const Transfer& transfer);
std::string describe_score(const TransferSpec& spec, double score);
bool is_software_port(const Cluster& cluster, PortId port);
// In bits a second; 0 where neither the link nor the profile demands any.
double least_bandwidth_of(const Cluster& cluster, PortId port);

std::vector<std::size_t> parts_of(const Transfer& transfer, const TransferClass& group);

// Whether its data goes only the way that was traced. What comes back is hashed anew.
inline bool goes_one_way(const TransferSpec& spec) {
  return spec.measure == Measure::bandwidth && !spec.both_ways &&
         (spec.operation == RdmaOperation::write || spec.operation == RdmaOperation::send);
}

}  // namespace starctl
