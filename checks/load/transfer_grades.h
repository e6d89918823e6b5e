#pragma once

#include <string>
#include <vector>

#include "checks/check.h"
#include "checks/load/fault_localization.h"

namespace starctl {

// Transfers that should perform alike: the same operation, size, plane and planned speed. A part is one direction of a
// cable, named by the port where it arrives. For two-way traffic and for a loopback, it is one port.
struct TransferClass {
  bool is_loopback = false;
  TransferSpec spec{};
  std::vector<const Transfer*> transfers{};
  std::vector<Attempt> attempts{};  // one for each transfer
  FaultLocalization localization{};
  double typical = 0;  // the median of the ports' best scores
  double least = 0;    // the lowest good score
  double floor = 0;    // the score that the link rate and the profile require
  std::string expected{};
  std::string shortfall{};  // the requirement, if even the median port misses it

  bool is_directed() const { return !is_loopback && !spec.both_ways && spec.measure == Measure::bandwidth; }
};

// It points into the ClusterFacts that it was made from, so it must not outlive them.
struct TransferGrades {
  std::vector<TransferClass> classes;
};

TransferGrades grade_transfers(const Cluster& cluster);
// More is better: bits a second, or messages a second at the median latency.
double score_of(const Transfer& transfer);
std::string describe_score(const TransferSpec& spec, double score);
bool is_software_port(const Cluster& cluster, PortId port);  // Soft-RoCE
// In bits a second. It is 0 if neither the link nor the profile requires a bandwidth.
double required_bandwidth(const Profile& profile, std::optional<Speed> link);
double least_bandwidth_of(const Cluster& cluster, PortId port);

std::vector<std::size_t> parts_of(const Transfer& transfer, const TransferClass& group);

// Whether the data flows only along the traced path. ECMP may choose another path for the reverse direction.
inline bool goes_one_way(const TransferSpec& spec) {
  return spec.measure == Measure::bandwidth && !spec.both_ways &&
         (spec.operation == RdmaOperation::write || spec.operation == RdmaOperation::send);
}

}  // namespace starctl
