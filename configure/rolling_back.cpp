#include "configure/configurer.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

constexpr int kReadingsOfARollback = 4;  // SONiC applies a setting after its command has returned

bool is_in_effect(const Edit& edit) { return edit.is_under_way() || edit.state == EditState::kept; }

// As the changes that a rollback makes. A device that has left the inventory is out of reach, and is let go.
std::vector<DevicePlan> reversal_of(const Inventory& inventory, const Rollout& rollout,
                                    std::vector<std::string>& notes) {
  DevicePlans plans;
  for (auto edit = rollout.edits.rbegin(); edit != rollout.edits.rend(); ++edit) {
    const auto id = inventory.find_device(edit->device);
    if (!id && is_in_effect(*edit)) notes.push_back(edit->device + " is not in the inventory, and keeps its settings.");
    if (!id || !is_in_effect(*edit)) continue;
    DevicePlan& plan = plans.try_emplace(*id, DevicePlan{*id, edit->device}).first->second;
    for (const Setting& each : edit->settings)
      plan.settings.push_back({.name = each.name, .from = each.to, .to = each.from, .command = each.undo});
  }
  std::vector<DevicePlan> listed;
  for (auto& [id, plan] : plans) listed.push_back(std::move(plan));
  return listed;
}

std::vector<std::string> unrestored_in(const Rollout& rollout, const std::vector<DevicePlan>& plans) {
  std::map<std::pair<std::string_view, std::string_view>, const Setting*> before;
  for (const Edit& edit : rollout.edits) {
    for (const Setting& each : edit.settings) {
      if (edit.state == EditState::restored) before.try_emplace({edit.device, each.name}, &each);
    }
  }
  std::vector<std::string> complaints;
  for (const DevicePlan& plan : plans) {
    if (plan.unread) complaints.push_back(concat(plan.name, " could not be read again: ", plan.unread->message, '.'));
    for (const Setting& now : plan.settings) {
      const auto old = before.find({plan.name, now.name});
      if (old != before.end() && now.holds && old->second->from && now.from != old->second->from)
        complaints.push_back(concat(plan.name, ": ", now.name, " is still ", now.from.value_or("unset"), '.'));
    }
  }
  return complaints;
}

}  // namespace

Outcome Configurer::restore_wave(Rollout& rollout, const Places& places, ConfigureReport& report) {
  surveyor_.announce(concat("Restoring ", describe_wave(rollout, places), '.'));
  const auto answers = begin(rollout, places, Direction::roll_back);
  if (!answers) return answers.error();
  Places made;
  Places failed;
  bool is_cut_off = false;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto& answer = (*answers)[i];
    (answer && answer->state == AttemptState::pending ? made : failed).push_back(places[i]);
    if (answer && !answer->remarks.empty()) report.is_incomplete = true;
    is_cut_off = is_cut_off || (!answer && answer.error().kind != ErrorKind::unreachable);
  }
  const auto confirmed = confirm(rollout, made);
  return confirmed ? settle(rollout, failed, is_cut_off ? options_.revert_after : Millis()) : confirmed;
}

void Configurer::check_restored(const Rollout& rollout, const std::vector<DeviceId>& devices, ConfigureReport& report) {
  std::vector<std::string> complaints;
  for (int reading = 0; reading < kReadingsOfARollback; ++reading) {
    if (reading > 0 && !fleet_.pause(std::chrono::seconds(1), "waiting for the settings to take")) break;
    const auto plans = surveyor_.survey(devices);
    complaints = plans ? unrestored_in(rollout, *plans) : std::vector<std::string>{"It was interrupted."};
    if (complaints.empty() || std::any_of(rollout.edits.begin(), rollout.edits.end(), is_in_effect)) break;
  }
  report.is_incomplete = report.is_incomplete || !complaints.empty();
  report.notes.insert(report.notes.end(), complaints.begin(), complaints.end());
}

Result<ConfigureReport> Configurer::roll_back(std::vector<Rollout> rollouts) {
  if (rollouts.empty()) return ConfigureReport{ChangeEnd::unchanged, "The journal holds no apply to undo."};
  Rollout& rollout = rollouts.back();
  ConfigureReport report;
  report.devices = reversal_of(inventory_, rollout, report.notes);
  if (const auto settled = settle_leftovers(rollouts, report); !settled) return settled.error();
  std::vector<DeviceId> devices;
  devices.reserve(report.devices.size());
  for (const DevicePlan& plan : report.devices) devices.push_back(plan.device);
  const std::string which = concat("the apply by ", rollout.user, " at ", to_string(rollout.began));
  report.summary = concat("It would undo ", which, ", on ", counted(devices.size(), "device"), '.');
  if (is_refused(devices, {}, report) || journal_ == nullptr) return report;
  if (!report.overridden.empty()) rollout.overrides.insert(Guard::jobs);

  std::map<std::uint32_t, Places, std::greater<>> waves;
  for (std::size_t i = 0; i < rollout.edits.size(); ++i) {
    if (inventory_.find_device(rollout.edits[i].device)) waves[rollout.edits[i].wave].push_back(i);
  }
  // A device's earlier edit waits for its later one.
  std::set<std::string> unfinished;
  for (const auto& [number, all] : waves) {
    Places places = all;
    std::erase_if(places, [&](std::size_t place) {
      return rollout.edits[place].state != EditState::kept || unfinished.contains(rollout.edits[place].device);
    });
    const auto restored = places.empty() || fleet_.is_interrupted() ? Done{} : restore_wave(rollout, places, report);
    if (!restored) return restored.error();
    for (const std::size_t place : all) {
      if (is_in_effect(rollout.edits[place])) unfinished.insert(rollout.edits[place].device);
    }
  }
  rollout.is_rolled_back = unfinished.empty();
  if (const auto stored = journal_->store(rollout, {}); !stored) return stored.error();
  add_edit_reports(rollout, report);
  check_restored(rollout, devices, report);
  report.end = unfinished.empty() ? ChangeEnd::done : ChangeEnd::failed;
  report.summary = unfinished.empty()
                       ? concat("Undid ", which, ", on ", counted(devices.size(), "device"), '.')
                       : concat(counted(unfinished.size(), "device"), " may still have ", which, ". Roll back again.");
  return report;
}

}  // namespace starctl::configure
