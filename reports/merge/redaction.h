#pragma once

#include <set>
#include <string>

#include "reports/model/report.h"

namespace starctl {

// What the runs know of beyond their report: older plans' names, and a job's.
struct PrivateWords {
  std::set<std::string> hosts;
  std::set<std::string> others;

  void add(const Inventory& inventory);
};

// For a vendor's ticket. Models, firmware, ports' names and every figure stay.
void redact_report(const PrivateWords& words, RunReport& report);

}  // namespace starctl
