#pragma once

#include <map>
#include <set>
#include <vector>

namespace starctl {

// Finds the parts that hold measurements back, from which of them went well. A part is a port or a host, by its index.

struct Attempt {
  std::vector<std::size_t> parts;
  bool is_good = false;
  bool is_path_known = true;  // otherwise it also crossed parts that are not listed
};

struct Blame {
  std::set<std::size_t> cleared{};  // by a good attempt
  // Each with the bad attempts in which it alone is not cleared. Two convict it, or three of unknown path.
  std::map<std::size_t, std::vector<std::size_t>> convicted{};
  std::vector<std::size_t> open{};  // bad attempts with no convicted part

  std::vector<std::size_t> suspects_in(const Attempt& attempt) const;
};

Blame assign_blame(const std::vector<Attempt>& attempts);

// The upper one of an even number, so that a slow half does not set the standard.
double median_of(std::vector<double> values);

}  // namespace starctl
