#pragma once

#include <map>
#include <set>
#include <vector>

namespace starctl {

// One measurement, and the parts (ports or hosts, by index) that it depended on.

struct Attempt {
  std::vector<std::size_t> parts;
  bool is_good = false;
  bool is_path_known = true;  // otherwise it also crossed parts that are not listed
};

struct FaultLocalization {
  std::set<std::size_t> cleared{};  // the parts that were in a good attempt
  // Each faulty part, with the bad attempts in which it was the only suspect.
  std::map<std::size_t, std::vector<std::size_t>> faulty{};
  std::vector<std::size_t> open{};  // the bad attempts that no faulty part explains

  std::vector<std::size_t> suspects_in(const Attempt& attempt) const;
};

FaultLocalization localize_faults(const std::vector<Attempt>& attempts);

// For an even count this is the upper middle value, so that a slow half does not set the standard.
double median_of(std::vector<double> values);

}  // namespace starctl
