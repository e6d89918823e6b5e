#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "reports/merge/judged_run.h"

namespace starctl {

// The outcome of one check in one run. A pass that names no port covers the device's other selected ports.
class CheckOutcomes {
 public:
  CheckOutcomes(const Inventory& inventory, const std::vector<const Finding*>& findings,
                const std::function<bool(const Finding&)>& is_judgement);

  bool is_complete() const { return all_.is_judged && !all_.has_error; }
  bool judged(DeviceId device) const;
  bool judged(PortId port) const;
  bool reached(PortId port) const;  // neither the cable nor the device has an error

 private:
  struct Mentions {
    bool is_mentioned = false;
    bool is_judged = false;
    bool has_error = false;

    void add(const Mentions& more) { *this = {true, is_judged || more.is_judged, has_error || more.has_error}; }
  };
  struct DeviceMentions {
    Mentions whole;
    Mentions anywhere;
  };

  void note_skipped_ports(DeviceId device, const std::string& names);
  bool passes_implicitly(DeviceId device) const;

  const Inventory& inventory_;
  Mentions all_;
  std::vector<DeviceMentions> devices_;
  std::vector<Mentions> cables_;
  std::vector<bool> skipped_ports_;
};

// Records which parts newer runs have retested, for each check. Only a retest replaces an older result. A part keeps
// its old result if the newer run skipped it, had an error on it, did not select it, or checked it without a profile.
class Retests {
 public:
  explicit Retests(const Inventory& newest) : newest_(newest) {}

  void add(const JudgedRun& run, const IdMap& in_newest);
  bool replace(const Finding& finding, const JudgedRun& old, const IdMap& in_newest) const;

 private:
  struct RetestedParts {
    std::vector<bool> devices;
    std::vector<bool> ports;          // those that got a result
    std::vector<bool> reached_ports;  // those that were selected and had no error
    bool is_whole = false;            // the check covered the whole plan without an error
  };

  // What a retest must satisfy to replace a result.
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
