#pragma once

#include <array>
#include <string>
#include <vector>

#include "checks/finding.h"
#include "reports/style.h"

namespace starctl {

class StatusCounts {
 public:
  void add(Status status) { ++counts_.at(static_cast<std::size_t>(status)); }
  std::size_t operator[](Status status) const { return counts_.at(static_cast<std::size_t>(status)); }

 private:
  std::array<std::size_t, 5> counts_{};
};
std::string describe(const StatusCounts& counts);

// A skip ranks below every other status, including a pass.
constexpr Status worse_of(Status a, Status b) { return a == Status::skip || (b != Status::skip && b > a) ? b : a; }
std::string location_of(const Finding& finding);

// A group of findings that differ only in their location.
struct FoldedFinding {
  const Finding* first;
  std::string where;  // "gpu[001-064] rail[0-7]"
  std::size_t count;
};

// Worst first; within a status, in the order of the checks.
std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings, Status least = Status::pass);

// One line for each check, with its counts. In a long table, a family (gpu.*) shares a line unless it has a problem.
std::string check_table(const std::vector<Finding>& findings, const TextStyle& style);

// Lists warnings and worse, with expected values and remedies. Verbose adds passes, and quiet drops warnings.
std::string problem_list(const std::vector<Finding>& findings, const TextStyle& style);

// "2 failed, 16 warnings, 300 passed".
std::string status_counts(const std::vector<Finding>& findings);

}  // namespace starctl
