#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

class CheckOutcomes;

// Records which parts newer runs have retested, for each check. Only a retest replaces an older result. A part keeps
// its old result if the newer run skipped it, had an error on it, did not select it, or checked it without a profile.
class Retests {
 public:
  explicit Retests(const Inventory& newest) : newest_(newest) {}

  void add(const JudgedRun& run, const IdMap& in_newest);
  bool replace(const Finding& finding, const JudgedRun& old, const IdMap& in_newest) const;  // true if it was retested

 private:
  struct RetestedParts {
    std::vector<bool> devices;
    std::vector<bool> ports;          // those that got a result
    std::vector<bool> reached_ports;  // those that were selected and had no error
    bool is_complete = false;         // the check covered the whole plan without an error
  };

  // What a retest must satisfy to replace a result. A result under a profile needs a retest under a profile.
  struct RetestKey {
    std::string check;
    bool accepts_skip = false;  // a skip such as "it has no bond" replaces an error, but not a failure
    bool needs_a_profile = false;
    auto operator<=>(const RetestKey&) const = default;
  };

  void note(const RetestKey& key, const CheckOutcomes& outcomes, const JudgedRun& run, const IdMap& in_newest);

  bool has_probed_its_flows_again(const Finding& finding, const RunResult& old) const;

  const Inventory& newest_;
  std::vector<FlowName> probed_again_;
  std::map<RetestKey, RetestedParts> retested_;
};

}  // namespace starctl
