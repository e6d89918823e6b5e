#pragma once

#include "isolate/isolation_plan.h"
#include "isolate/isolation_tester.h"
#include "isolate/isolations.h"
#include "reports/model/run_result.h"

namespace starctl {

struct IsolationRequest {
  std::string target;
  std::string reason{};
  std::string run{};
  std::set<Guard> overrides{};
  std::optional<WallTime> verdict_time{};  // set if a verdict chose the target
  std::vector<Objection> doubts{};         // about that verdict
  bool is_for_loss = false;                // chosen for packet loss, which must be seen before and be gone after
};

// One request for each part that the verdict would isolate.
std::vector<IsolationRequest> requests_from(const Inventory& inventory, const RunResult& result, const std::string& run,
                                            WallTime time);

// Whether a sweep found packet loss at the culprit.
bool loses_packets(const RunResult& result, const Culprit& culprit);

// Isolates parts if the guards allow it, and restores them if they pass a test.
class Isolator {
 public:
  // Without a journal it changes nothing, and only plans. `history` then stands in for the journal's isolations.
  Isolator(const Inventory& inventory, ActionRunner& actions, IsolationTester& tester, Journal* journal,
           std::vector<Isolation> history = {})
      : inventory_(inventory), actions_(actions), tester_(tester), journal_(journal), planned_(std::move(history)) {}

  // Completes or undoes the isolations that earlier runs left half applied. If the target `restoring` is half restored,
  // it is left alone, so that its restore can continue. Returns messages for the user.
  std::vector<std::string> settle(const std::string& restoring = "");

  // Returns an error only if the target is invalid.
  Result<ChangeReport> isolate(const IsolationRequest& request);
  // Isolates a part again whose ports have come back up, as after a reboot. The guards apply as usual. It does nothing
  // if the part's isolation has been closed.
  Result<ChangeReport> isolate_again(const std::string& target);
  Result<ChangeReport> restore(const std::string& target, const std::set<Guard>& overrides);

 private:
  const std::vector<Isolation>& history() const { return journal_ != nullptr ? journal_->isolations() : planned_; }
  const Isolation* open_isolation_of(const std::string& target) const;

  std::vector<Isolation> others_than(const Isolation& isolation) const;
  bool has_come_back(const Isolation& open, const std::string& name, ChangeReport& report);
  IsolationPlan plan_with_probes(const IsolationRequest& request, const Part& part, const Isolation& isolation,
                                 LiveState live, Symptoms& before);
  void carry_out(const IsolationRequest& request, const Part& part, const Symptoms& before, Isolation& isolation,
                 ChangeReport& report);
  bool refuses_once_drained(const IsolationRequest& request, const Part& part, const Symptoms& before,
                            const Isolation& isolation, ChangeReport& report);
  void judge_effect(bool is_for_loss, const Symptoms& before, const Part& part, Isolation& isolation,
                    ChangeReport& report);
  void bring_back(const std::optional<Part>& part, Isolation& isolation, ChangeReport& report);
  void take_out_again(const Part& part, const Symptoms& tested, const std::string& note, Isolation& isolation,
                      ChangeReport& report);

  const Inventory& inventory_;
  ActionRunner& actions_;
  IsolationTester& tester_;
  Journal* journal_;
  std::vector<Isolation> planned_;
};

// Adds each objection to the report, as overridden or as a refusal. Returns whether there is a refusal.
bool refuse(const std::vector<Objection>& objections, const std::set<Guard>& overrides, ChangeReport& report);
void end_as(ChangeEnd end, std::string summary, ChangeReport& report);
std::string name_part(const Inventory& inventory, const Part& part);

}  // namespace starctl
