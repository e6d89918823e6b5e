#include "configure/configurer.h"
#include "core/host_set.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

struct Tally {
  std::size_t due = 0;
  std::size_t manual = 0;
  std::size_t unread = 0;
  std::vector<DeviceId> changing{};

  void add(const DevicePlan& plan, SettingStep last) {
    const std::size_t own = plan.due(last).size();
    due += own;
    manual += std::count_if(plan.settings.begin(), plan.settings.end(), [&](const Setting& each) {
      return !each.holds && !each.obstacle.empty() && each.step <= last;
    });
    unread += plan.unread || (!plan.gaps.empty() && last == SettingStep::tuning) ? 1 : 0;
    if (own > 0) changing.push_back(plan.device);
  }

  std::string remainder() const {
    return fmt::format("{}{}",
                       manual > 0 ? fmt::format(" {} must be mended by hand.", counted(manual, "difference")) : "",
                       unread > 0 ? fmt::format(" {} could not be read whole.", counted(unread, "device")) : "");
  }
};

Tally tally_of(const DevicePlans& plans, SettingStep last) {
  Tally tally;
  for (const auto& [id, plan] : plans) tally.add(plan, last);
  return tally;
}

std::vector<Objection> unknown_systems(const std::vector<DevicePlan>& plans) {
  std::map<std::string, std::vector<std::string>> devices;
  for (const DevicePlan& plan : plans) {
    if (!plan.unknown_system.empty()) devices[plan.unknown_system].push_back(plan.name);
  }
  std::vector<Objection> objections;
  objections.reserve(devices.size());
  for (const auto& [why, names] : devices)
    objections.push_back(
        {Guard::state, fmt::format("{}: {}", fold_host_set(names), why), "Name the other devices with --hosts."});
  return objections;
}

// What the first reading could not see, such as the ports of a cage that was yet to be split.
void add_uncovered(const std::vector<Setting>& settings, DevicePlan& shown) {
  std::set<std::string> known;
  for (const Setting& each : shown.settings) {
    if (!each.holds) known.insert(each.name);
  }
  std::copy_if(settings.begin(), settings.end(), std::back_inserter(shown.settings),
               [&](const Setting& each) { return !known.contains(each.name); });
}

}  // namespace

ConfigureReport plan_settings(Surveyor& surveyor, const std::vector<DeviceId>& devices, SettingStep last_step) {
  auto plans = surveyor.survey(devices);
  if (!plans) return {.end = ChangeEnd::failed, .summary = "It was interrupted.", .is_incomplete = true};
  Tally tally;
  for (DevicePlan& plan : *plans) {
    std::erase_if(plan.settings, [&](const Setting& each) { return each.step > last_step; });
    if (last_step != SettingStep::tuning) plan.gaps.clear();
    tally.add(plan, last_step);
  }
  const std::string summary =
      tally.due > 0
          ? fmt::format("{} to change on {}.", counted(tally.due, "setting"), counted(tally.changing.size(), "device"))
          : fmt::format("Nothing to change on {}.", counted(plans->size() - tally.unread, "device"));
  return {.end = tally.due + tally.manual > 0 ? ChangeEnd::planned : ChangeEnd::unchanged,
          .summary = summary + tally.remainder(),
          .devices = std::move(*plans),
          .is_incomplete = tally.unread > 0};
}

// Links and sessions need time, but the confirmation must still come before the devices revert.
bool Configurer::read_back(Rollout& rollout, const Places& places, DevicePlans& latest) {
  std::map<DeviceId, std::pair<DevicePlan, std::size_t>> doubtful;
  for (const std::size_t place : places) {
    const DeviceId id = inventory_.find_device(rollout.edits[place].device).value_or(DeviceId{});
    doubtful[id] = {latest.at(id), place};
  }
  const auto deadline = Clock::now() + options_.revert_after / 3;
  for (Millis pause(200);; pause = std::min(pause * 2, Millis(5000))) {
    std::vector<DeviceId> devices;
    devices.reserve(doubtful.size());
    for (const auto& [id, before] : doubtful) devices.push_back(id);
    auto plans = surveyor_.survey(devices);
    if (!plans) return false;
    for (DevicePlan& plan : *plans) latest[plan.device] = std::move(plan);
    std::erase_if(doubtful, [&](const auto& each) {
      Edit& edit = rollout.edits[each.second.second];
      edit.note = trouble_after(inventory_, each.second.first, edit, latest);
      return edit.note.empty();
    });
    if (doubtful.empty() || Clock::now() > deadline || !fleet_.pause(pause, "waiting for the settings to take"))
      return doubtful.empty();
  }
}

Outcome Configurer::apply_wave(const Wave& wave, SettingStep last, DevicePlans& latest, Rollout& rollout,
                               ConfigureReport& report) {
  const std::uint32_t number = rollout.edits.empty() ? 1 : rollout.edits.back().wave + 1;
  Places places;
  for (const DeviceId id : wave) {
    places.push_back(rollout.edits.size());
    rollout.edits.push_back({inventory_[id].name, new_token(), "", number, latest.at(id).due(last)});
  }
  for (DevicePlan& shown : report.devices) {
    if (std::count(wave.begin(), wave.end(), shown.device) > 0) add_uncovered(latest.at(shown.device).due(last), shown);
  }
  surveyor_.announce(fmt::format("Changing {}.", describe_wave(rollout, places)));
  const auto answers = begin(rollout, places, Direction::apply);
  if (!answers) return answers.error();
  const bool is_made = std::all_of(answers->begin(), answers->end(),
                                   [](const auto& each) { return each && each->state == AttemptState::pending; });
  auto ended = is_made && read_back(rollout, places, latest) ? confirm(rollout, places)
                                                             : settle(rollout, places, options_.revert_after);
  if (std::all_of(places.begin(), places.end(),
                  [&](auto place) { return rollout.edits[place].state == EditState::kept; }))
    return ended;
  report.end = fleet_.is_interrupted() ? ChangeEnd::failed : ChangeEnd::reversed;
  report.summary = fmt::format("It stopped at {}.", describe_wave(rollout, places));
  return ended;
}

Outcome Configurer::apply_waves(DevicePlans& latest, Rollout& rollout, ConfigureReport& report) {
  for (const SettingStep last : {SettingStep::preparation, options_.last_step}) {
    for (const Wave& wave : waves_of(inventory_, tally_of(latest, last).changing)) {
      // A job may have started since the first wave.
      const bool asks_again = !rollout.edits.empty() && inventory_[wave.front()].role <= Role::leaf &&
                              !options_.overrides.contains(Guard::jobs);
      const bool stops = asks_again && is_refused(wave, {}, report);
      if (fleet_.is_interrupted()) report.end = ChangeEnd::failed;
      if (stops || report.end == ChangeEnd::failed) {
        report.summary = stops ? "It stopped between two waves." : "It was interrupted.";
        return Done{};
      }
      if (auto applied = apply_wave(wave, last, latest, rollout, report); !applied || report.end != ChangeEnd::done)
        return applied;
    }
  }
  return Done{};
}

Result<ConfigureReport> Configurer::apply(const std::vector<DeviceId>& devices, std::vector<Rollout> rollouts) {
  ConfigureReport leftovers;
  if (const auto settled = settle_leftovers(rollouts, leftovers); !settled) return settled.error();
  ConfigureReport report = plan_settings(surveyor_, devices, options_.last_step);
  report.notes = std::move(leftovers.notes);
  DevicePlans latest;
  for (const DevicePlan& plan : report.devices) latest[plan.device] = plan;
  const Tally before = tally_of(latest, options_.last_step);
  if (is_refused(before.changing, unknown_systems(report.devices), report) || journal_ == nullptr) return report;
  report.is_incomplete = report.is_incomplete || before.manual > 0;
  if (before.due == 0) {
    if (report.end == ChangeEnd::planned) report.end = ChangeEnd::unchanged;
    return report;
  }

  Rollout rollout{report.overridden.empty() ? std::set<Guard>() : options_.overrides};
  report.end = ChangeEnd::done;
  if (const auto applied = apply_waves(latest, rollout, report); !applied) return applied.error();
  add_edit_reports(rollout, report);
  std::size_t made = 0;
  std::set<std::string> changed;
  for (const Edit& edit : rollout.edits) {
    made += edit.state == EditState::kept ? edit.settings.size() : 0;
    if (edit.state == EditState::kept) changed.insert(edit.device);
  }
  const std::string extent =
      fmt::format("{} changed on {}", counted(made, "setting"), counted(changed.size(), "device"));
  if (report.end != ChangeEnd::done) {
    report.summary +=
        made > 0 ? fmt::format(" {} before that; `configure rollback` restores them.", extent) : " No change is kept.";
    return report;
  }
  // A limit that is written may still wait for a restart.
  for (DevicePlan& shown : report.devices) {
    const auto& now = latest.at(shown.device).settings;
    std::erase_if(shown.settings, [](const Setting& each) { return !each.is_due(); });
    std::copy_if(now.begin(), now.end(), std::back_inserter(shown.settings),
                 [&](const Setting& each) { return !each.holds && !each.is_due() && each.step <= options_.last_step; });
  }
  const Tally after = tally_of(latest, options_.last_step);
  report.summary =
      fmt::format("{}.{}{}", extent, after.remainder(), after.due > 0 ? " That uncovered more: apply again." : "");
  report.is_incomplete = after.due + after.manual + after.unread > 0;
  return report;
}

}  // namespace starctl::configure
