#include <algorithm>
#include <thread>

#include "core/host_set.h"
#include "core/text.h"
#include "isolate/isolator.h"

namespace starctl {
namespace {

constexpr std::chrono::seconds kLongestWait{20};  // a shorter hold-down time is waited out; a longer one is refused

// The isolation that must be restored before this part can be tested. A cable of an isolated switch has no link, and a
// host cannot be tested while one of its rails is out.
std::optional<std::string> first_to_restore(const Inventory& inventory, const Part& part,
                                            const std::vector<Isolation>& history) {
  for (const Isolation& other : history) {
    if (!other.is_open()) continue;
    const auto own = find_part(inventory, other.target);
    if (!own || *own == part) continue;
    for (const CableId cable : cables_lost_with(inventory, *own)) {
      const auto [a, b] = ends_of(cable);
      const bool is_its_host = kind_of(inventory, part) == PartKind::host &&
                               (part == Part(inventory.device_at(a)) || part == Part(inventory.device_at(b)));
      if (part == Part(cable) || is_its_host) return other.target;
    }
  }
  return std::nullopt;
}

void end_restored(const std::string& name, std::string note, bool is_tested, const HeldHosts& held,
                  ChangeReport& report) {
  ChangeEnd end = is_tested ? ChangeEnd::done : ChangeEnd::untested;
  if (!held.drained_by_another.empty())
    note += fmt::format("; {} has since been drained by someone else, and stays drained",
                        fold_host_set(held.drained_by_another));
  if (!held.down.empty()) {
    note += fmt::format("; Slurm has marked {} as down, until `scontrol update State=RESUME NodeName={}`",
                        fold_host_set(held.down), fold_host_set(held.down));
    end = ChangeEnd::failed;
  }
  const bool takes_no_jobs = report.kind == PartKind::host && held.drained_by_another.size() + held.down.size() > 0;
  end_as(end,
         fmt::format("{}{}{}", name, takes_no_jobs ? " is no longer isolated by starctl; " : " is back in service; ",
                     note),
         report);
}

}  // namespace

Result<ChangeReport> Isolator::restore(const std::string& target, const std::set<Guard>& overrides) {
  const auto found = find_part(inventory_, target);
  const Isolation* open = open_isolation_of(target);
  if (!found && open == nullptr) return found.error();
  const auto part = found ? std::optional(*found) : std::nullopt;
  ChangeReport report{open != nullptr ? open->kind : kind_of(inventory_, *found), target};
  if (const auto first = part ? first_to_restore(inventory_, *part, history()) : std::nullopt) {
    refuse({{Guard::state, fmt::format("it is out of service together with {}", *first), "Restore that first."}}, {},
           report);
    return report;
  }
  if (open == nullptr) {
    end_as(ChangeEnd::unchanged, name_part(inventory_, *found) + " is not isolated by starctl; nothing was changed",
           report);
    return report;
  }
  Isolation isolation = *open;
  report.commands = actions_.commands_for(actions_to_release(history(), isolation), Position::in_service, "");
  const auto wait = hold_down_until(inventory_, isolation, history()) - wall_time();
  if (wait > kLongestWait &&
      refuse(
          {{Guard::repeat, fmt::format("it keeps failing, and must stay out for another {}", to_string(Millis(wait))),
            "Replace it."}},
          overrides, report))
    return report;
  if (journal_ == nullptr) {
    end_as(ChangeEnd::planned, fmt::format("{} may be restored, and would be tested; nothing was changed", target),
           report);
    return report;
  }
  const auto end = Clock::now() + std::max<std::chrono::seconds>(wait, {});
  while (!overrides.contains(Guard::repeat) && Clock::now() < end && !actions_.is_interrupted())
    std::this_thread::sleep_for(Millis(50));
  if (actions_.is_interrupted()) {
    end_as(ChangeEnd::failed, target + " stays out of service, since the run was interrupted", report);
    return report;
  }
  for (const Objection& each : report.overridden) isolation.overrides.insert(each.guard);
  if (overrides.contains(Guard::symptom)) isolation.overrides.insert(Guard::symptom);
  bring_back(overrides.contains(Guard::symptom) ? std::nullopt : part, isolation, report);
  if (!part && report.end == ChangeEnd::done)
    end_as(ChangeEnd::untested, target + " is back in service untested, because it is not in the inventory", report);
  return report;
}

// If `part` is empty, nothing is tested.
void Isolator::bring_back(const std::optional<Part>& part, Isolation& isolation, ChangeReport& report) {
  const std::string name = part ? name_part(inventory_, *part) : isolation.target;
  Isolations isolations(actions_, *journal_);
  if (const auto back = isolations.bring_back(isolation); !back) {
    const bool is_out = isolations.settle(isolation) && isolation.is_open();
    return end_as(ChangeEnd::failed,
                  fmt::format("{}{}{}", name, is_out ? " stays out of service: " : " could not be restored cleanly: ",
                              back.error().message),
                  report);
  }
  const Symptoms symptoms = part ? tester_.test(*part) : Symptoms{};
  if (!symptoms.culprits.empty()) {
    const Culprit& culprit = symptoms.culprits.front();
    const std::string fault = culprit.evidence.empty() ? describe(culprit) : culprit.evidence.front();
    ++isolation.failed_tests;
    return take_out_again(*part, symptoms, "it still fails: " + fault.substr(0, fault.find_last_not_of('.') + 1),
                          isolation, report);
  }
  if (part && actions_.is_interrupted()) {
    take_out_again(*part, symptoms, "its test was interrupted", isolation, report);
    report.end = ChangeEnd::failed;
    return;
  }
  if (symptoms.is_unreachable && isolation.kind == PartKind::host) {
    // If this cannot be stored, the next run settles it.
    static_cast<void>(isolations.keep(isolation, "it could not be tested: " + symptoms.gap));
    return end_as(ChangeEnd::failed, fmt::format("{} stays drained, since {}", name, isolation.note), report);
  }
  std::string note = symptoms.gap.empty() ? "it passed its test" : "its test is incomplete: " + symptoms.gap;
  if (!part) note = "it was not tested";
  const auto held = isolations.finish_restoring(isolation, note);
  if (!held) return end_as(ChangeEnd::failed, fmt::format("{} stays drained: {}", name, held.error().message), report);
  end_restored(name, note, symptoms.gap.empty(), *held, report);
}

// Only the connectivity guard is checked again. The other guards have counted the part as out since they allowed it.
// If the state cannot be read, the part goes out anyway: that only returns the fabric to how it was before the test.
void Isolator::take_out_again(const Part& part, const Symptoms& tested, const std::string& note, Isolation& isolation,
                              ChangeReport& report) {
  const std::string name = name_part(inventory_, part);
  Isolations isolations(actions_, *journal_);
  std::vector<Objection> objections;
  if (isolation.kind != PartKind::host) {
    const auto others = others_than(isolation);
    auto live = tester_.read_state(part);
    if (live && !actions_.is_interrupted()) live->forwarding = tested.forwarding;
    if (live) objections = plan_isolation(inventory_, part, *live, others, wall_time()).objections;
  }
  const auto cut = std::ranges::find(objections, Guard::connectivity, &Objection::guard);
  if (cut != objections.end()) {
    static_cast<void>(
        isolations.close(isolation, IsolationState::restored, note));  // on failure, the next run settles it
    return end_as(ChangeEnd::reversed,
                  fmt::format("{} stays in service though {}; without it {}", name, note, cut->message), report);
  }
  auto outcome = isolations.take_out(isolation);
  if (outcome) outcome = isolations.keep(isolation, note);
  if (!outcome)
    return end_as(ChangeEnd::failed,
                  fmt::format("{} could not be taken out again though {}; {}", name, note, outcome.error().message),
                  report);
  end_as(ChangeEnd::reversed, fmt::format("{} stays out of service, since {}", name, note), report);
}

}  // namespace starctl
