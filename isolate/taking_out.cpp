#include <algorithm>

#include "core/text.h"
#include "isolate/isolator.h"

namespace starctl {
namespace {

std::string note_on_effect(const Symptoms& before, const Symptoms& after) {
  if (!after.culprits.empty()) return concat("the ", describe(after.culprits.front()), " is at fault too");
  if (!after.gap.empty()) return "its effect is not known: " + after.gap;
  return before.culprits.empty() ? "no loss was seen before or after" : "the symptom is gone";
}

}  // namespace

// A job may have started since the first look. None can once its hosts are drained.
bool Isolator::refuses_once_drained(const IsolationRequest& request, const Part& part, const Isolation& isolation,
                                    ChangeReport& report) {
  const bool drains = std::any_of(isolation.levers.begin(), isolation.levers.end(),
                                  [](const Lever& lever) { return lever.drains_a_host(); });
  if (!drains || isolation.kind == PartKind::host) return false;
  const auto live = examiner_.look(part);
  if (!live) return refuse({{Guard::state, live.error().message, live.error().remedy}}, {}, report);
  IsolationPlan plan = plan_isolation(inventory_, part, *live, others_than(isolation), wall_time());
  report.jobs = plan.jobs;
  std::erase_if(plan.objections, [&](const Objection& each) { return request.overrides.contains(each.guard); });
  return refuse(plan.objections, {}, report);
}

void Isolator::carry_out(const IsolationRequest& request, const Part& part, Isolation& isolation,
                         ChangeReport& report) {
  const std::string name = name_part(inventory_, part);
  const bool is_probed = report.kind != PartKind::host && !request.overrides.contains(Guard::symptom);
  if (report.kind != PartKind::host && !is_probed) isolation.overrides.insert(Guard::symptom);
  const Symptoms before = request.symptoms || !is_probed ? Symptoms{request.symptoms.value_or(std::vector<Culprit>())}
                                                         : examiner_.probe(part);
  if (levers_.is_interrupted())
    return end_as(ChangeEnd::failed, "It was interrupted before anything was changed", report);

  Isolations isolations(levers_, *journal_);
  const auto taken =
      isolations.take_out(isolation, [&] { return !refuses_once_drained(request, part, isolation, report); });
  if (!report.refusals.empty()) {
    report.notes.emplace_back("Its hosts had been drained by then, and stay so.");
    return;
  }
  if (!taken) return end_as(ChangeEnd::failed, concat(name, " could not be isolated: ", taken.error().message), report);
  if (!isolation.is_open())
    return end_as(ChangeEnd::failed, concat(name, " stays in service, since ", isolation.note), report);
  if (is_probed) return judge_effect(before, part, isolation, report);

  if (const auto kept = isolations.keep(isolation, ""); !kept)
    return end_as(ChangeEnd::failed, concat(name, " is out of service, but ", kept.error().message), report);
  if (isolation.levers.empty())
    return end_as(ChangeEnd::recorded, name + " is recorded as out of service, but no scheduler keeps jobs off it",
                  report);
  end_as(ChangeEnd::done, concat(name, report.kind == PartKind::host ? " is drained" : " is out of service"), report);
}

void Isolator::judge_effect(const Symptoms& before, const Part& part, Isolation& isolation, ChangeReport& report) {
  const std::string name = name_part(inventory_, part);
  Isolations isolations(levers_, *journal_);
  Symptoms after = examiner_.probe(part);
  const auto in_vain = [&] {
    if (levers_.is_interrupted()) return std::string("the run was interrupted");
    if (after.is_blind && !before.is_blind) return "without it no cable can be probed: " + after.gap;
    return why_in_vain(inventory_, part, before.culprits, after.culprits);
  };
  // The first look may have caught the routes still moving.
  if (!in_vain().empty() || (!after.gap.empty() && before.gap.empty())) after = examiner_.probe(part);
  if (const std::string why = in_vain(); !why.empty()) {
    const auto undone = isolations.undo(isolation, why);
    if (!levers_.is_interrupted()) report.notes.emplace_back("`--override symptom` takes it out regardless.");
    if (undone)
      return end_as(levers_.is_interrupted() ? ChangeEnd::failed : ChangeEnd::reversed,
                    concat(name, " is back in service, since ", why), report);
    return end_as(ChangeEnd::failed,
                  concat(name, " should be back in service, since ", why, "; but ", undone.error().message), report);
  }
  if (const auto kept = isolations.keep(isolation, note_on_effect(before, after)); !kept)
    return end_as(ChangeEnd::failed, concat(name, " is out of service, but ", kept.error().message), report);
  end_as(after.gap.empty() || before.is_blind ? ChangeEnd::done : ChangeEnd::untested,
         concat(name, " is out of service; ", isolation.note), report);
}

}  // namespace starctl
