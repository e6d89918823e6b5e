#include <algorithm>

#include "core/text.h"
#include "isolate/isolator.h"

namespace starctl {
namespace {

std::string note_on_effect(const Symptoms& before, const Symptoms& after) {
  if (!after.culprits.empty()) return fmt::format("the {} is still at fault", describe(after.culprits.front()));
  if (!after.gap.empty()) return "its effect is not known: " + after.gap;
  return before.culprits.empty() ? "no loss was seen before or after" : "the symptom is gone";
}

void end_undone(ChangeEnd end, const std::string& name, const std::string& why, const Outcome& undone,
                ChangeReport& report) {
  if (undone) return end_as(end, fmt::format("{} is back in service, since {}", name, why), report);
  end_as(ChangeEnd::failed,
         fmt::format("{} should be back in service, since {}; but {}", name, why, undone.error().message), report);
}

}  // namespace

// The guards run again after the drain: a job may have started since they first ran, but none can start now.
bool Isolator::refuses_once_drained(const IsolationRequest& request, const Part& part, const Symptoms& before,
                                    const Isolation& isolation, ChangeReport& report) {
  if (std::ranges::none_of(isolation.actions, &DeviceAction::drains_a_host) || isolation.kind == PartKind::host)
    return false;
  auto live = tester_.read_state(part);
  if (!live) return refuse({{Guard::state, live.error().message, live.error().remedy}}, {}, report);
  live->forwarding = before.forwarding;
  IsolationPlan plan = plan_isolation(inventory_, part, *live, others_than(isolation), wall_time());
  report.jobs = plan.jobs;
  std::erase_if(plan.objections, [&](const Objection& each) { return request.overrides.contains(each.guard); });
  return refuse(plan.objections, {}, report);
}

void Isolator::carry_out(const IsolationRequest& request, const Part& part, const Symptoms& before,
                         Isolation& isolation, ChangeReport& report) {
  const std::string name = name_part(inventory_, part);
  const bool is_for_loss = request.is_for_loss && isolation.id == 0;
  const bool is_probed = report.kind != PartKind::host && !request.overrides.contains(Guard::symptom);
  if (report.kind != PartKind::host && !is_probed) isolation.overrides.insert(Guard::symptom);

  Isolations isolations(actions_, *journal_);
  std::optional<std::string> outage;
  const Safeguards safeguards{[&] { return !refuses_once_drained(request, part, before, isolation, report); },
                              [&](Millis time) { return outage = tester_.watch_for_outage(time); }};
  const auto taken = isolations.take_out(isolation, &safeguards);
  if (!report.refusals.empty()) {
    report.notes.emplace_back("Its hosts had been drained by then, and stay drained.");
    return;
  }
  if (outage) return end_undone(ChangeEnd::reversed, name, *outage, taken, report);
  if (!taken)
    return end_as(ChangeEnd::failed, fmt::format("{} could not be isolated: {}", name, taken.error().message), report);
  if (!isolation.is_open())
    return end_as(ChangeEnd::failed, fmt::format("{} stays in service, since {}", name, isolation.note), report);
  if (is_probed) return judge_effect(is_for_loss, before, part, isolation, report);

  if (const auto kept = isolations.keep(isolation, ""); !kept)
    return end_as(ChangeEnd::failed, fmt::format("{} is out of service, but {}", name, kept.error().message), report);
  if (isolation.actions.empty())
    return end_as(ChangeEnd::recorded, name + " is recorded as out of service, but no scheduler keeps jobs off it",
                  report);
  end_as(ChangeEnd::done,
         fmt::format("{}{}", name, report.kind == PartKind::host ? " is drained" : " is out of service"), report);
}

// A part that a person named, or that failed its own checks, stays out unless its isolation causes new loss.
void Isolator::judge_effect(bool is_for_loss, const Symptoms& before, const Part& part, Isolation& isolation,
                            ChangeReport& report) {
  const std::string name = name_part(inventory_, part);
  Isolations isolations(actions_, *journal_);
  Symptoms after = tester_.probe_after(part);
  const auto reason_to_undo = [&]() -> std::optional<std::string> {
    if (actions_.is_interrupted()) return "the run was interrupted";
    auto harm = new_loss_beside(inventory_, part, before, after);
    return harm || !is_for_loss ? harm : loss_remains(inventory_, part, before, after);
  };
  // The routes may still have been converging during the first measurement.
  if (reason_to_undo() || (!after.gap.empty() && before.gap.empty())) after = tester_.probe_after(part);
  if (const auto reason = reason_to_undo()) {
    const auto undone = isolations.undo(isolation, *reason);
    if (!actions_.is_interrupted()) report.notes.emplace_back("`--override symptom` takes it out regardless.");
    return end_undone(actions_.is_interrupted() ? ChangeEnd::failed : ChangeEnd::reversed, name, *reason, undone,
                      report);
  }
  if (const auto kept = isolations.keep(isolation, note_on_effect(before, after)); !kept)
    return end_as(ChangeEnd::failed, fmt::format("{} is out of service, but {}", name, kept.error().message), report);
  end_as(after.gap.empty() || before.cleared_no_cable ? ChangeEnd::done : ChangeEnd::untested,
         fmt::format("{} is out of service; {}", name, isolation.note), report);
}

}  // namespace starctl
