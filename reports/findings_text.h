#pragma once

#include <string>
#include <vector>

#include "checks/finding.h"
#include "reports/style.h"

namespace starctl {

// Findings that differ only in where they were made.
struct FoldedFinding {
  const Finding* first;
  std::string where;  // "gpu[001-064] rail[0-7]"
  std::size_t count;
};

// Worst first; within a status, in the order of the checks.
std::vector<FoldedFinding> fold_findings(const std::vector<Finding>& findings, Status least = Status::pass);

std::string status_label(Status status, const TextStyle& style);

// One line for each check, with its counts. In a long table, the checks of a family that all pass share a line.
std::string check_table(const std::vector<Finding>& findings, const TextStyle& style);

// Warnings and worse, folded, with what was expected and what to do. The style widens or narrows that.
std::string problem_list(const std::vector<Finding>& findings, const TextStyle& style);

// "2 failed, 16 warnings, 300 passed".
std::string status_counts(const std::vector<Finding>& findings);

}  // namespace starctl
