#include "isolate/isolator.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/culprits.h"
#include "diagnose/isolation_advice.h"
#include "isolate/isolation_plan.h"

namespace starctl {
namespace {

// What the journal holds against a verdict.
std::vector<Objection> doubts_from_history(const Inventory& inventory, const Part& part, WallTime measured,
                                           const std::vector<Isolation>& history, WallTime now) {
  const Millis limit = inventory.operations.guards.max_run_age;
  if (now - measured > limit)
    return {{Guard::stale,
             concat("the run is ", counted(std::chrono::floor<std::chrono::minutes>(now - measured).count(), "minute"),
                    " old; the limit is ", to_string(limit)),
             "Diagnose again."}};
  for (const Isolation& each : history) {
    if (each.is_open() || !is_about(inventory, each, part)) continue;
    if (each.state == IsolationState::restored && each.changed > measured)
      return {{Guard::stale, "it has been restored since that run", "Diagnose again."}};
    if (each.state == IsolationState::undone && each.automatic && each.changed > now - std::chrono::hours(1))
      return {{Guard::repeat, "isolating it was tried within the hour, and undone: " + each.note,
               "A person should look at it."}};
  }
  return {};
}

}  // namespace

std::string name_part(const Inventory& inventory, const Part& part) {
  return "The " + describe(culprit_for(inventory, part, 0));
}

void end_as(ChangeEnd end, std::string summary, ChangeReport& report) {
  report.end = end;
  report.summary = std::move(summary) + ".";
}

bool refuse(std::vector<Objection> objections, const std::set<Guard>& overrides, ChangeReport& report) {
  for (Objection& each : objections)
    (overrides.contains(each.guard) && can_be_overridden(each.guard) ? report.overridden : report.refusals)
        .push_back(std::move(each));
  if (report.refusals.empty()) return false;
  std::stable_sort(report.refusals.begin(), report.refusals.end(),
                   [](const Objection& a, const Objection& b) { return a.guard < b.guard; });
  const Objection& first = report.refusals.front();
  end_as(ChangeEnd::refused,
         concat("The guard '", name_of(first.guard), "' refuses ", report.target, ": ", first.message), report);
  return true;
}

std::vector<IsolationRequest> requests_from(const Verdict& verdict, const GuardLimits& limits, const std::string& run,
                                            WallTime time) {
  std::vector<IsolationRequest> requests;
  for (const Culprit& culprit : verdict.culprits) {
    const std::string target = isolation_target(verdict, culprit);
    if (target.empty() ||
        std::any_of(requests.begin(), requests.end(), [&](const auto& each) { return each.target == target; }))
      continue;
    constexpr std::size_t kLongestReason = 200;
    const std::string reason =
        requests.empty() || culprit.evidence.empty() ? verdict.summary : culprit.evidence.front();
    requests.push_back(
        {target, reason.substr(0, kLongestReason), run, {}, time, doubts_about(verdict, culprit, limits)});
  }
  return requests;
}

const Isolation* Isolator::open_isolation_of(const std::string& target) const {
  const auto part = find_part(inventory_, target);
  for (const Isolation& each : history()) {
    if (each.is_open() && (each.target == target || (part && is_about(inventory_, each, *part)))) return &each;
  }
  return nullptr;
}

std::vector<std::string> Isolator::settle(const std::string& restoring) {
  if (journal_ == nullptr) return {};
  const Isolation* open = open_isolation_of(restoring);
  return Isolations(levers_, *journal_)
      .settle_all(open != nullptr && open->state == IsolationState::restoring ? open->id : 0);
}

Result<ChangeReport> Isolator::isolate(const IsolationRequest& request) {
  const auto part = find_part(inventory_, request.target);
  if (!part) return part.error();
  ChangeReport report{kind_of(inventory_, *part), request.target};
  const std::string name = name_part(inventory_, *part);
  if (const Isolation* open = open_isolation_of(request.target)) {
    if (open->is_under_way())
      end_as(ChangeEnd::failed, concat(name, " was left half changed, while ", name_of(open->state)), report);
    if (!open->is_under_way())
      end_as(ChangeEnd::unchanged, concat(name, " has already been isolated, by ", open->user), report);
    return report;
  }
  if (request.verdict_time) {
    auto doubts = doubts_from_history(inventory_, *part, *request.verdict_time, history(), wall_time());
    doubts.insert(doubts.end(), request.doubts.begin(), request.doubts.end());
    if (refuse(std::move(doubts), request.overrides, report)) return report;
  }
  const auto live = examiner_.look(*part);
  if (!live) {
    refuse({{Guard::state, live.error().message, live.error().remedy}}, {}, report);
    return report;
  }
  IsolationPlan plan = plan_isolation(inventory_, *part, *live, history(), wall_time());
  Isolation isolation{report.kind,    request.target, plan.levers,
                      request.reason, request.run,    request.verdict_time.has_value()};
  report.capacity = plan.capacity;
  report.jobs = plan.jobs;
  report.nccl_ib_hca = plan.nccl_ib_hca;
  report.notes = plan.notes;
  if (!refuse(plan.objections, request.overrides, report)) {
    if (const auto read = read_state_before(levers_, history(), isolation); !read)
      refuse({{Guard::state, read.error().message, read.error().remedy}}, {}, report);
  }
  auto moved = isolation.levers;
  std::erase_if(moved, [](const Lever& lever) { return lever.was_out; });
  report.commands = levers_.commands_for(moved, Position::out, drain_reason(isolation));
  if (!report.refusals.empty()) return report;
  for (const Objection& each : report.overridden) isolation.overrides.insert(each.guard);
  if (moved.empty() && !isolation.levers.empty()) {
    end_as(ChangeEnd::unchanged, name + " has been taken out of service by someone else, and is left to them", report);
  } else if (journal_ == nullptr) {
    isolation.state = IsolationState::out;
    isolation.began = wall_time();
    isolation.id = -1 - std::ssize(planned_);
    planned_.push_back(isolation);
    end_as(ChangeEnd::planned, name + " may be isolated; nothing was changed", report);
  } else {
    carry_out(request, *part, isolation, report);
  }
  return report;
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
  if (const auto taken = isolations.take_out(isolation); !taken)
    return end_as(ChangeEnd::failed, concat(name, " could not be isolated: ", taken.error().message), report);

  Symptoms after = is_probed ? examiner_.probe(part) : Symptoms{};
  const auto in_vain = [&] { return is_probed ? why_in_vain(inventory_, part, before.culprits, after.culprits) : ""; };
  // The first look may have caught the routes still moving.
  if (!in_vain().empty()) after = examiner_.probe(part);
  if (const std::string why = in_vain(); !why.empty()) {
    const auto undone = isolations.undo(isolation, why);
    report.notes.emplace_back("`--override symptom` takes it out regardless.");
    return end_as(undone ? ChangeEnd::reversed : ChangeEnd::failed,
                  concat(name, undone ? " is back in service, since " : " should be back in service, since ", why,
                         undone ? "" : "; but " + undone.error().message),
                  report);
  }
  std::string note;
  if (is_probed && !after.gap.empty()) note = "its effect was not measured: " + after.gap;
  if (is_probed && after.gap.empty())
    note = before.culprits.empty() ? "no loss was seen before or after" : "the symptom is gone";
  if (is_probed && !after.culprits.empty()) note = concat("the ", describe(after.culprits.front()), " is at fault too");
  const auto kept = isolations.keep(isolation, note);
  if (!kept) return end_as(ChangeEnd::failed, concat(name, " is out of service, but ", kept.error().message), report);
  if (isolation.levers.empty())
    return end_as(ChangeEnd::recorded, name + " is recorded as out of service, but no scheduler keeps jobs off it",
                  report);
  end_as(ChangeEnd::done,
         concat(name, report.kind == PartKind::host ? " is drained" : " is out of service", note.empty() ? "" : "; ",
                note),
         report);
}

}  // namespace starctl
