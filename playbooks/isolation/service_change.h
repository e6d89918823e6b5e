#pragma once

#include "playbooks/run_request.h"
#include "reports/change_report.h"

namespace starctl {

enum class ServiceChange : std::uint8_t { isolate, restore };

// The arguments of `isolate` and `restore`.
struct ServiceRequest {
  std::vector<std::string> targets;
  std::vector<std::string> overrides;
  std::string reason;
  bool all = false;
  bool announces_notes = false;  // with --json or --quiet: print the notes on other parts as progress messages
};

// Isolates or restores the targets, or the parts that the verdict of the run in --from names.
Result<std::vector<ChangeReport>> change_service(ServiceChange change, const ServiceRequest& asked,
                                                 const RunRequest& run, Progress& progress);

// Reads the journal, and asks the devices whether each part is still out of service. `all` includes restored parts.
Result<std::vector<ListedIsolation>> list_isolations(const RunRequest& run, bool all, Progress& progress);

}  // namespace starctl
