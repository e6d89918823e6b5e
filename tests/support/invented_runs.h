#pragma once

#include <deque>

#include "reports/merge/merger.h"
#include "tests/support/plans.h"

namespace starctl {

// An acceptance run in which every selected host and cable passes, until a test changes it.
struct InventedRun {
  explicit InventedRun(Inventory plan = clos(), const std::string& hosts = "");

  // Replaces that check's pass. `where` is DEVICE or DEVICE:PORT.
  InventedRun& finds(const std::string& check, Status status, const std::string& where,
                     const std::string& observed = "so");
  JudgedRun judged() const;

  Inventory inventory;
  Scope scope;
  RunResult result;
  RunSummary summary;
  std::vector<Asset> assets;
};

// Give the newest run first.
RunReport merged(const std::deque<InventedRun>& runs, const InventedRun* compared_with = nullptr);

// Returns a run with faults, and with every kind of measurement and asset.
InventedRun eventful_run(Inventory plan);

}  // namespace starctl
