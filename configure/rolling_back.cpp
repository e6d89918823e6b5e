#include "configure/configurer.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

constexpr int kReadsAfterRollback = 4;  // a switch may apply a setting after its command returns

bool is_in_effect(const Edit& edit) { return edit.is_under_way() || edit.state == EditState::kept; }

// A device that is no longer in the inventory cannot be reached, so it is skipped.
AppliedSettings settings_in_effect(const Inventory& inventory, const Rollout& rollout,
                                   std::vector<std::string>& notes) {
  AppliedSettings applied;
  for (const Edit& edit : rollout.edits) {
    if (!is_in_effect(edit)) continue;
    if (const auto id = inventory.find_device(edit.device)) {
      applied[*id].insert(applied[*id].end(), edit.settings.begin(), edit.settings.end());
    } else {
      notes.push_back(edit.device + " is not in the inventory, so its settings were not rolled back.");
    }
  }
  return applied;
}

std::vector<Objection> objections_to_undoing(const std::vector<RollbackPlan>& rollbacks) {
  DevicesByProblem devices;
  for (const RollbackPlan& each : rollbacks) {
    if (each.unreadable.empty()) continue;
    const std::string more = each.unreadable.size() > 1 ? fmt::format(" and {} more", each.unreadable.size() - 1) : "";
    devices[each.unreadable.front() + more + " could not be read, so an undo might overwrite somebody's later change"]
        .push_back(each.plan.name);
  }
  auto objections =
      objections_for(Guard::stale, devices,
                     "Roll back with the inventory and the --profile that the apply used, or add --override stale.");
  DevicesByProblem waiting;
  for (const RollbackPlan& each : rollbacks) {
    if (!each.objection.empty()) waiting[each.objection].push_back(each.plan.name);
  }
  std::ranges::move(objections_for(Guard::stale, waiting, "Then roll back again."), std::back_inserter(objections));
  return objections;
}

std::vector<std::string> unrestored_in(const Rollout& rollout, const std::map<std::string, RollbackPlan>& rollbacks,
                                       const std::vector<DevicePlan>& plans) {
  std::map<std::pair<std::string_view, std::string_view>, const Setting*> before;
  for (const Edit& edit : rollout.edits) {
    if (edit.state != EditState::restored || !rollbacks.contains(edit.device)) continue;
    const auto left_alone = rollbacks.at(edit.device).left_alone();
    for (const Setting& each : edit.settings) {
      if (!left_alone.contains(each.name)) before.try_emplace({edit.device, each.name}, &each);
    }
  }
  std::vector<std::string> complaints;
  for (const DevicePlan& plan : plans) {
    if (plan.unread)
      complaints.push_back(fmt::format("{} could not be read again: {}.", plan.name, plan.unread->message));
    for (const Setting& now : plan.settings) {
      const auto old = before.find({plan.name, now.name});
      if (old != before.end() && now.matches && old->second->from && now.from != old->second->from)
        complaints.push_back(fmt::format("{}: {} is still {}.", plan.name, now.name, now.from.value_or("unset")));
    }
  }
  return complaints;
}

}  // namespace

Outcome Configurer::restore_wave(Rollout& rollout, const Indexes& indexes, ConfigureReport& report) {
  reader_.announce(fmt::format("Restoring {}.", describe_wave(rollout, indexes)));
  const auto answers = begin(rollout, indexes, EditState::restoring);
  if (!answers) return answers.error();
  Indexes made;
  Indexes failed;
  bool is_cut_off = false;
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    const auto& answer = (*answers)[i];
    (answer && answer->state == AttemptState::pending ? made : failed).push_back(indexes[i]);
    if (answer && !answer->remarks.empty()) report.is_incomplete = true;
    is_cut_off = is_cut_off || (!answer && answer.error().kind != ErrorKind::unreachable);
  }
  const auto confirmed = confirm(rollout, made);
  return confirmed ? settle(rollout, failed, is_cut_off ? options_.revert_after : Millis()) : confirmed;
}

void Configurer::check_restored(const Rollout& rollout, const std::vector<DeviceId>& devices, ConfigureReport& report) {
  std::vector<std::string> complaints;
  for (int reading = 0; reading < kReadsAfterRollback; ++reading) {
    if (reading > 0 && !fleet_.pause(std::chrono::seconds(1), "waiting for the settings to take effect")) break;
    const auto plans = reader_.read_plans(devices);
    complaints = plans ? unrestored_in(rollout, rollbacks_, *plans) : std::vector<std::string>{"Interrupted."};
    if (complaints.empty() || std::ranges::any_of(rollout.edits, is_in_effect)) break;
  }
  report.is_incomplete = report.is_incomplete || !complaints.empty();
  report.notes.insert(report.notes.end(), complaints.begin(), complaints.end());
}

// Undoes the waves in reverse order. Returns the devices that still have some of the applied settings.
Result<std::set<std::string>> Configurer::restore_waves(Rollout& rollout, ConfigureReport& report) {
  std::map<std::uint32_t, Indexes, std::greater<>> waves;
  for (std::size_t i = 0; i < rollout.edits.size(); ++i) {
    if (inventory_.find_device(rollout.edits[i].device)) waves[rollout.edits[i].wave].push_back(i);
  }
  // A device's earlier edit is undone only if its later edits were undone.
  std::set<std::string> unfinished;
  for (const auto& [number, all] : waves) {
    Indexes indexes = all;
    std::erase_if(indexes, [&](std::size_t index) {
      const Edit& edit = rollout.edits[index];
      return edit.state != EditState::kept || unfinished.contains(edit.device) ||
             (rollbacks_.at(edit.device).plan.unread && !options_.overrides.contains(Guard::stale));
    });
    const auto restored = indexes.empty() || fleet_.is_interrupted() ? Done{} : restore_wave(rollout, indexes, report);
    if (!restored) return restored.error();
    for (const std::size_t index : all) {
      if (is_in_effect(rollout.edits[index])) unfinished.insert(rollout.edits[index].device);
    }
  }
  return unfinished;
}

Result<ConfigureReport> Configurer::roll_back(std::vector<Rollout> rollouts) {
  if (rollouts.empty()) return ConfigureReport{ChangeEnd::unchanged, "The journal has no apply to undo."};
  Rollout& rollout = rollouts.back();
  ConfigureReport report;
  if (const auto settled = settle_leftovers(rollouts, report); !settled) return settled.error();
  const auto rollbacks = reader_.read_rollbacks(settings_in_effect(inventory_, rollout, report.notes));
  if (!rollbacks) return interrupted_report();
  std::vector<DeviceId> devices;
  devices.reserve(rollbacks->size());
  std::size_t left_alone = 0;
  for (const RollbackPlan& each : *rollbacks) {
    devices.push_back(each.plan.device);
    report.devices.push_back(each.plan);
    rollbacks_.insert_or_assign(each.plan.name, each);
    left_alone += each.left_alone().size();
    if (each.plan.unread) report.is_incomplete = true;
  }
  const std::string which = fmt::format("the apply by {} at {}", rollout.user, to_string(rollout.began));
  std::string extent = fmt::format(
      "{}, on {}{}", which, counted(devices.size(), "device"),
      left_alone > 0 ? fmt::format(", except for {} with later changes.", counted(left_alone, "setting")) : ".");
  if (devices.empty()) extent += " It had kept no change, so the apply before it needs another rollback.";
  report.summary = "This would undo " + extent;
  if (is_refused(devices, objections_to_undoing(*rollbacks), report) || journal_ == nullptr) return report;
  for (const Objection& each : report.overridden) rollout.overrides.insert(each.guard);

  const auto unfinished = restore_waves(rollout, report);
  if (!unfinished) return unfinished.error();
  rollout.is_rolled_back = unfinished->empty();
  if (const auto stored = journal_->store(rollout, {}); !stored) return stored.error();
  add_edit_reports(rollout, report);
  if (!devices.empty()) check_restored(rollout, devices, report);
  report.is_incomplete = report.is_incomplete || left_alone > 0;
  report.end = unfinished->empty() ? ChangeEnd::done : ChangeEnd::failed;
  report.summary = unfinished->empty() ? "Undid " + extent
                                       : fmt::format("{} may still have {}. Roll back again.",
                                                     counted(unfinished->size(), "device"), which);
  return report;
}

}  // namespace starctl::configure
