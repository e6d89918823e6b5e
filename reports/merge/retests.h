#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

// Records which parts newer runs have retested, for each check and at which strength. A part was not retested if the
// newer run skipped it, had an error on it, or did not select it.
class Retests {
 public:
  struct Parts {
    Strength strength;
    std::vector<bool> devices;
    std::vector<bool> ports;          // those that got a result
    std::vector<bool> reached_ports;  // those that were selected and had no error
    bool is_complete = false;         // the check covered the whole plan without an error
  };

  explicit Retests(const Inventory& newest) : newest_(newest) {}

  void add(const JudgedRun& run, const IdMap& in_newest);

 private:
  friend class OlderResults;

  // The check, and whether a skip counts. A skip such as "it has no bond" replaces an error, but not a failure.
  using Key = std::pair<std::string, bool>;

  Parts& parts_at(const Key& key, Strength strength);

  const Inventory& newest_;
  std::vector<FlowName> probed_again_;
  std::map<Key, std::list<Parts>> retested_;
};

// Decides which results of an older run are replaced. Only a retest that is at least as strong replaces one.
class OlderResults {
 public:
  OlderResults(const Retests& retests, const JudgedRun& old) : retests_(retests), old_(old) {}

  bool is_replaced(const Finding& finding, const IdMap& in_newest);
  // Says how a retest of the finding was too weak to replace it, if there was one.
  std::optional<std::string> weakness_of_retest(const Finding& finding, const IdMap& in_newest) const;

 private:
  using Candidates = std::vector<const Retests::Parts*>;

  bool is_covered_by(const Candidates& candidates, const Finding& finding, const IdMap& in_newest) const;
  bool has_probed_its_flows_again(const Finding& finding) const;

  const Retests& retests_;
  const JudgedRun& old_;
  std::map<std::tuple<Retests::Key, std::string, bool>, Candidates> strong_enough_;  // also by profile, and by PRBS
};

}  // namespace starctl
