#pragma once

#include <set>
#include <string>

#include "reports/model/report.h"

namespace starctl {

// Private names that the report's inventory does not contain, such as those from older plans and from jobs.
struct PrivateWords {
  std::set<std::string> hosts;
  std::set<std::string> others;

  void add(const Inventory& inventory);
};

// Prepares a report for a vendor's ticket. Models, firmware versions, port names and measurements are kept.
void redact_report(const PrivateWords& words, RunReport& report);

}  // namespace starctl
