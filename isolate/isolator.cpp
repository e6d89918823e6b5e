#include "isolate/isolator.h"

#include <algorithm>

#include "core/text.h"
#include "diagnose/culprits.h"
#include "diagnose/isolation_advice.h"

namespace starctl {
namespace {

// Objections to a verdict that is too old, or that the journal's history contradicts.
std::vector<Objection> doubts_from_history(const Inventory& inventory, const Part& part, WallTime measured,
                                           const std::vector<Isolation>& history, WallTime now) {
  const Millis limit = inventory.operations.guards.max_run_age;
  if (now - measured > limit)
    return {{Guard::stale,
             fmt::format("the run is {} old; the limit is {}",
                         counted(std::chrono::floor<std::chrono::minutes>(now - measured).count(), "minute"),
                         to_string(limit)),
             "Diagnose again."}};
  for (const Isolation& each : history) {
    if (each.is_open() || !is_about(inventory, each, part)) continue;
    if (each.state == IsolationState::restored && each.changed > measured)
      return {{Guard::stale, "it has been restored since that run", "Diagnose again."}};
    if (each.state == IsolationState::undone && each.automatic && each.changed > now - std::chrono::hours(1))
      return {{Guard::repeat, "isolating it was tried within the hour, and undone: " + each.note,
               "Examine the part yourself."}};
  }
  return {};
}

// Whether probes chose the culprit. They always did for a switch or for packet loss. For another network part they did
// unless one of the part's own checks failed.
bool is_chosen_by_probes(const Inventory& inventory, const RunResult& result, const Culprit& culprit,
                         const std::string& target) {
  if (culprit.kind == CulpritKind::network_switch || loses_packets(result, culprit)) return true;
  const auto part = find_part(inventory, target);
  return result.verdict->kind == VerdictClass::network &&
         std::ranges::none_of(result.findings, [&](const Finding& each) {
           const auto is_at = [&](const std::string& device, const std::string& port) {
             return part && involves(inventory, {CulpritKind::link, device, port}, *part);
           };
           return each.status == Status::fail && !each.check.starts_with("fabric.") &&
                  (is_at(each.device, each.component) || is_at(each.peer_device, each.peer_port));
         });
}

bool is_overridden(const Objection& objection, const std::set<Guard>& overrides) {
  return overrides.contains(objection.guard) && can_be_overridden(objection.guard);
}

// A report lists its refusals in this order, and its summary names the first.
auto precedence_of(const Objection& objection) {
  using enum Guard;
  static constexpr std::array kOrder{connectivity, own_path,   state,     cabling, uplinks,     hosts,  jobs,
                                     rate,         confidence, ambiguity, stale,   many_faults, repeat, symptom};
  return std::ranges::find(kOrder, objection.guard) - kOrder.begin();
}

}  // namespace

bool loses_packets(const RunResult& result, const Culprit& culprit) {
  return std::ranges::any_of(result.findings, [&](const Finding& each) {
    return each.check == "fabric.loss" && each.status == Status::fail && each.device == culprit.device &&
           (culprit.port.empty() || each.component == culprit.port);
  });
}

std::string name_part(const Inventory& inventory, const Part& part) {
  return "The " + describe(culprit_for(inventory, part, 0));
}

void end_as(ChangeEnd end, std::string summary, ChangeReport& report) {
  report.end = end;
  report.summary = std::move(summary) + ".";
}

bool refuse(const std::vector<Objection>& objections, const std::set<Guard>& overrides, ChangeReport& report) {
  std::ranges::partition_copy(objections, std::back_inserter(report.overridden), std::back_inserter(report.refusals),
                              [&](const Objection& each) { return is_overridden(each, overrides); });
  if (report.refusals.empty()) return false;
  std::ranges::stable_sort(report.refusals, {}, precedence_of);
  const Objection& first = report.refusals.front();
  end_as(ChangeEnd::refused,
         fmt::format("The guard '{}' refuses {}: {}", name_of(first.guard), report.target, first.message), report);
  return true;
}

std::vector<IsolationRequest> requests_from(const Inventory& inventory, const RunResult& result, const std::string& run,
                                            WallTime time) {
  const Verdict& verdict = *result.verdict;
  std::vector<IsolationRequest> requests;
  for (const Culprit& culprit : verdict.culprits) {
    const std::string target = isolation_target(verdict, culprit);
    if (target.empty() || std::ranges::count(requests, target, &IsolationRequest::target) > 0) continue;
    constexpr std::size_t kLongestReason = 200;
    const std::string reason =
        requests.empty() || culprit.evidence.empty() ? verdict.summary : culprit.evidence.front();
    requests.push_back({.target = target,
                        .reason = reason.substr(0, kLongestReason),
                        .run = run,
                        .verdict_time = time,
                        .doubts = isolation_objections(verdict, culprit, inventory.operations.guards),
                        .is_for_loss = is_chosen_by_probes(inventory, result, culprit, target)});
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
  return Isolations(actions_, *journal_)
      .settle_all(open != nullptr && open->state == IsolationState::restoring ? open->id : 0);
}

std::vector<Isolation> Isolator::others_than(const Isolation& isolation) const {
  auto others = history();
  std::erase_if(others, [&](const Isolation& each) { return each.id == isolation.id; });
  return others;
}

// Returns whether a reboot or a person has put an isolated part back in service. If not, the report is complete.
bool Isolator::has_come_back(const Isolation& open, const std::string& name, ChangeReport& report) {
  if (open.is_under_way()) {
    end_as(ChangeEnd::failed, fmt::format("{} was left half changed, while {}", name, name_of(open.state)), report);
    return false;
  }
  end_as(ChangeEnd::unchanged,
         fmt::format("{}{}", name, open.id < 0 ? " is named twice" : " has already been isolated, by " + open.user),
         report);
  auto own = open.actions;
  std::erase_if(own, [&](const DeviceAction& action) { return action.was_out || open.id < 0; });
  for (const auto& reading : actions_.read(own)) {
    if (!reading)
      end_as(ChangeEnd::failed,
             fmt::format("{} was isolated, but its state is unknown: {}", name, reading.error().message), report);
    if (!reading || reading->position == Position::out) continue;
    report.notes.emplace_back("The journal lists it as isolated, but it has come back in service since.");
    return true;
  }
  return false;
}

// The devices' state is enough for most refusals, and then nothing is probed. Otherwise the fabric is probed, and the
// guards run again with the cables that the probes crossed.
IsolationPlan Isolator::plan_with_probes(const IsolationRequest& request, const Part& part, const Isolation& isolation,
                                         LiveState live, Symptoms& before) {
  const auto others = others_than(isolation);
  IsolationPlan plan = plan_isolation(inventory_, part, live, others, wall_time());
  const bool must_show_loss = request.is_for_loss && isolation.id == 0;
  const bool is_allowed = std::ranges::all_of(
      plan.objections, [&](const Objection& each) { return is_overridden(each, request.overrides); });
  if (!is_allowed || (isolation.kind == PartKind::host && !must_show_loss)) return plan;
  if (journal_ != nullptr) actions_.log_in_ahead(plan.actions);
  before = tester_.probe_before(part);
  before.forwarding.resize(inventory_.cables().size(), Forwarding::unknown);
  live.forwarding = before.forwarding;
  plan = plan_isolation(inventory_, part, live, others, wall_time());
  const bool accepts_doubt =
      request.overrides.contains(Guard::confidence) || request.overrides.contains(Guard::ambiguity);
  const double needed = accepts_doubt ? 0 : inventory_.operations.guards.min_confidence.value;
  if (must_show_loss && !shows_loss_at(inventory_, before, part, needed))
    plan.objections.push_back({Guard::symptom,
                               before.cleared_no_cable && before.lossy.empty()
                                   ? "its loss could not be probed again: " + before.gap
                                   : "it was probed again just now, and was not found to drop packets",
                               "The loss may have ended, or be congestion or a missing route. Diagnose again, or name "
                               "the part yourself."});
  return plan;
}

Result<ChangeReport> Isolator::isolate_again(const std::string& target) {
  if (const Isolation* open = open_isolation_of(target)) return isolate({open->target, open->reason, open->run});
  return ChangeReport{PartKind::link, target, ChangeEnd::unchanged, target + " is no longer isolated by starctl."};
}

Result<ChangeReport> Isolator::isolate(const IsolationRequest& request) {
  const auto part = find_part(inventory_, request.target);
  if (!part) return part.error();
  ChangeReport report{kind_of(inventory_, *part), request.target};
  const std::string name = name_part(inventory_, *part);
  const Isolation* open = open_isolation_of(request.target);
  if (open != nullptr && !has_come_back(*open, name, report)) return report;
  if (request.verdict_time) {
    auto doubts = doubts_from_history(inventory_, *part, *request.verdict_time, history(), wall_time());
    doubts.insert(doubts.end(), request.doubts.begin(), request.doubts.end());
    if (refuse(doubts, request.overrides, report)) return report;
  }
  const auto live = tester_.read_state(*part);
  if (!live) {
    refuse({{Guard::state, live.error().message, live.error().remedy}}, {}, report);
    return report;
  }
  Isolation isolation{.kind = report.kind,
                      .target = request.target,
                      .reason = request.reason,
                      .run = request.run,
                      .automatic = request.verdict_time.has_value()};
  if (open != nullptr) isolation = *open;
  Symptoms before;
  const IsolationPlan plan = plan_with_probes(request, *part, isolation, *live, before);
  if (actions_.is_interrupted()) {
    end_as(ChangeEnd::failed, "It was interrupted before anything was changed", report);
    return report;
  }
  if (open == nullptr) isolation.actions = plan.actions;
  report.capacity = plan.capacity;
  report.jobs = plan.jobs;
  report.nccl_ib_hca = plan.nccl_ib_hca;
  report.notes.insert(report.notes.end(), plan.notes.begin(), plan.notes.end());
  if (!refuse(plan.objections, request.overrides, report) && open == nullptr) {
    if (const auto read = read_state_before(actions_, history(), isolation); !read)
      refuse({{Guard::state, read.error().message, read.error().remedy}}, {}, report);
  }
  auto moved = isolation.actions;
  std::erase_if(moved, [](const DeviceAction& action) { return action.was_out; });
  report.commands = actions_.commands_for(moved, Position::out, drain_reason(isolation));
  if (!report.refusals.empty()) return report;
  for (const Objection& each : report.overridden) isolation.overrides.insert(each.guard);
  if (moved.empty() && !isolation.actions.empty()) {
    end_as(ChangeEnd::unchanged, name + " has been taken out of service by someone else, so starctl leaves it alone",
           report);
  } else if (journal_ == nullptr) {
    isolation.state = IsolationState::out;
    isolation.began = wall_time();
    isolation.id = -1 - std::ssize(planned_);  // a negative id marks an isolation that is only planned
    planned_.push_back(isolation);
    end_as(ChangeEnd::planned, name + " may be isolated; nothing was changed", report);
  } else {
    carry_out(request, *part, before, isolation, report);
    if (report.end == ChangeEnd::done && !plan.undrained.empty())
      report.summary += fmt::format(" Jobs can still be placed on {}.", plan.undrained);
  }
  return report;
}

}  // namespace starctl
