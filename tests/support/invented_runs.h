#pragma once

#include <deque>

#include "reports/merge/merger.h"
#include "tests/support/plans.h"

namespace starctl {

// Terms that an InventedRun meets. A test can add stages by appending list items, and then other keys.
constexpr const char* kInventedTerms = R"(version: 1
stages:
  - {run: checks, checks: [gpu.xid, host.profile]}
  - {run: links, checks: [link.state, link.errors]}
  - {run: sweep, checks: [fabric.coverage, fabric.loss, fabric.delay, fabric.path]}
)";

// An acceptance run in which every selected host and cable passes, until a test changes it.
struct InventedRun {
  explicit InventedRun(Inventory plan = clos(), const std::string& hosts = "");

  // Replaces that check's pass. `where` is DEVICE or DEVICE:PORT.
  InventedRun& finds(const std::string& check, Status status, const std::string& where,
                     const std::string& observed = "so");
  // Adds the stage that a playbook's entry describes, in place of one of its kind. Each of its checks passes.
  InventedRun& runs(const std::string& stage);
  JudgedRun judged() const;

  Inventory inventory;
  Scope scope;
  RunResult result;
  RunSummary summary;
  std::vector<Asset> assets;
  Effort effort;
};

// Give the newest run first.
RunReport merged(const std::deque<InventedRun>& runs, const InventedRun* compared_with = nullptr);
// With empty `terms`, the built-in ones apply.
RunReport merged_under(const std::string& terms, const std::deque<InventedRun>& runs,
                       const InventedRun* compared_with = nullptr);

// Returns a run with faults, and with every kind of measurement and asset.
InventedRun eventful_run(Inventory plan);

}  // namespace starctl
