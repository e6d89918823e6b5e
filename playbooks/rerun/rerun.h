#pragma once

#include "playbooks/run_folder.h"

namespace starctl {

// The part of a stored run that must be done again.
struct Rerun {
  std::vector<std::string> passed_stages{};
  Selection selection{};
  bool is_needed = false;
  bool needs_apply = false;  // without it the failed step would be skipped, and so pass
};

// Failed hosts come with some that passed, as partners and as the measure of what is usual.
Rerun what_failed(const StoredRun& run);

}  // namespace starctl
