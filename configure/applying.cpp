#include "configure/configurer.h"
#include "core/host_set.h"
#include "core/text.h"

namespace starctl::configure {
namespace {

struct Tally {
  std::size_t due = 0;     // settings that starctl will change
  std::size_t manual = 0;  // differences that must be fixed by hand
  std::size_t unread = 0;  // devices that could not be read completely
  std::vector<DeviceId> changing{};

  void add(const DevicePlan& plan, SettingStep last) {
    const std::size_t own = plan.due(last).size();
    due += own;
    manual += std::ranges::count_if(plan.settings, [&](const Setting& each) {
      return !each.matches && !each.obstacle.empty() && each.step <= last;
    });
    unread += plan.unread || (!plan.gaps.empty() && last == SettingStep::tuning) ? 1 : 0;
    if (own > 0) changing.push_back(plan.device);
  }

  std::string remainder() const {
    std::string text = manual > 0 ? fmt::format(" {} must be fixed by hand.", counted(manual, "difference")) : "";
    if (unread > 0) text += fmt::format(" {} could not be read completely.", counted(unread, "device"));
    return text;
  }
};

Tally tally_of(const DevicePlans& plans, SettingStep last) {
  Tally tally;
  for (const auto& [id, plan] : plans) tally.add(plan, last);
  return tally;
}

// Adds the settings that the first reading could not see, such as those of ports that a breakout has created.
void add_newly_visible(const std::vector<Setting>& settings, DevicePlan& shown) {
  std::set<std::string> known;
  for (const Setting& each : shown.settings) {
    if (!each.matches) known.insert(each.name);
  }
  std::ranges::copy_if(settings, std::back_inserter(shown.settings),
                       [&](const Setting& each) { return !known.contains(each.name); });
}

std::vector<Objection> objections_to_renumbering(const Inventory& inventory, const DevicePlans& plans) {
  DevicesByProblem devices;
  for (const auto& [id, plan] : plans) {
    std::set<std::string> peers;
    for (const PortId port : sessions_cut_by(inventory, plan, plans)) peers.insert(inventory.owner(peer_of(port)).name);
    if (!peers.empty())
      devices["new addresses would end the BGP sessions with " + fold_host_set({peers.begin(), peers.end()}) +
              ", which this run does not change"]
          .push_back(plan.name);
  }
  return objections_for(Guard::state, devices,
                        "If this plan replaces an earlier one, import it again and run `inventory assign --keep "
                        "OLD-PLAN`. To renumber a link, select both of its ends.");
}

}  // namespace

ConfigureReport plan_settings(SettingsReader& reader, const std::vector<DeviceId>& devices, SettingStep last_step) {
  auto plans = reader.read_plans(devices);
  if (!plans) return interrupted_report();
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

// Reads the wave's devices until all are healthy. Links and BGP sessions need time to come up, but enough time must
// remain to confirm the edits before the devices revert them.
bool Configurer::read_back(Rollout& rollout, const Indexes& indexes, DevicePlans& latest) {
  std::map<DeviceId, std::pair<DevicePlan, std::size_t>> unverified;
  for (const std::size_t index : indexes) {
    const DeviceId id = device_of(rollout.edits[index]);
    unverified[id] = {latest.at(id), index};
  }
  const auto deadline = Clock::now() + options_.revert_after / 3;  // leaves two thirds for the confirmation
  for (Millis pause(200);; pause = std::min(pause * 2, Millis(5000))) {
    std::vector<DeviceId> devices;
    devices.reserve(unverified.size());
    for (const auto& [id, before] : unverified) devices.push_back(id);
    auto plans = reader_.read_plans(devices);
    if (!plans) return false;
    for (DevicePlan& plan : *plans) latest[plan.device] = std::move(plan);
    std::erase_if(unverified, [&](const auto& each) {
      Edit& edit = rollout.edits[each.second.second];
      const auto problem = problem_after(inventory_, each.second.first, edit, latest);
      edit.note = problem.value_or("");
      return !problem;
    });
    if (unverified.empty() || Clock::now() > deadline ||
        !fleet_.pause(pause, "waiting for the settings to take effect"))
      return unverified.empty();
  }
}

Outcome Configurer::apply_wave(const Wave& wave, SettingStep last, DevicePlans& latest, Rollout& rollout,
                               ConfigureReport& report) {
  const std::uint32_t number = rollout.edits.empty() ? 1 : rollout.edits.back().wave + 1;
  Indexes indexes;
  with_factory_files_.clear();
  for (const DeviceId id : wave) {
    if (latest.at(id).has_factory_files) with_factory_files_.insert(inventory_[id].name);
    indexes.push_back(rollout.edits.size());
    rollout.edits.push_back(
        {.device = inventory_[id].name, .token = new_token(), .wave = number, .settings = latest.at(id).due(last)});
  }
  for (DevicePlan& shown : report.devices) {
    if (std::ranges::count(wave, shown.device) > 0) add_newly_visible(latest.at(shown.device).due(last), shown);
  }
  reader_.announce(fmt::format("Changing {}.", describe_wave(rollout, indexes)));
  const auto answers = begin(rollout, indexes, EditState::changing);
  if (!answers) return answers.error();
  const bool is_made =
      std::ranges::all_of(*answers, [](const auto& each) { return each && each->state == AttemptState::pending; });
  auto ended = is_made && read_back(rollout, indexes, latest) ? confirm(rollout, indexes)
                                                              : settle(rollout, indexes, options_.revert_after);
  if (std::ranges::all_of(indexes, [&](auto index) { return rollout.edits[index].state == EditState::kept; }))
    return ended;
  report.end = fleet_.is_interrupted() ? ChangeEnd::failed : ChangeEnd::reversed;
  report.summary = fmt::format("Stopped at {}.", describe_wave(rollout, indexes));
  return ended;
}

Outcome Configurer::apply_waves(DevicePlans& latest, Rollout& rollout, ConfigureReport& report) {
  for (const SettingStep last : {SettingStep::preparation, options_.last_step}) {
    for (const Wave& wave : waves_of(inventory_, tally_of(latest, last).changing)) {
      // A job may have started since the first wave.
      const bool checks_jobs_again = !rollout.edits.empty() && !is_above_leaves(inventory_[wave.front()].role) &&
                                     !options_.overrides.contains(Guard::jobs);
      const bool stops = checks_jobs_again && is_refused(wave, {}, report);
      if (fleet_.is_interrupted()) report.end = ChangeEnd::failed;
      if (stops || report.end == ChangeEnd::failed) {
        report.summary = stops ? "Stopped between two waves." : "Interrupted.";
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
  ConfigureReport report = plan_settings(reader_, devices, options_.last_step);
  report.notes = std::move(leftovers.notes);
  DevicePlans latest;
  DevicesByProblem unknown_systems;
  for (const DevicePlan& plan : report.devices) {
    latest[plan.device] = plan;
    if (!plan.unknown_system.empty()) unknown_systems[plan.unknown_system].push_back(plan.name);
  }
  auto objections = objections_for(Guard::state, unknown_systems, "Select the other devices with --hosts.");
  std::ranges::move(objections_to_renumbering(inventory_, latest), std::back_inserter(objections));
  const Tally before = tally_of(latest, options_.last_step);
  if (is_refused(before.changing, objections, report) || journal_ == nullptr) return report;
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
    if (edit.state != EditState::kept) continue;
    made += edit.settings.size();
    changed.insert(edit.device);
  }
  const std::string extent =
      fmt::format("{} changed on {}", counted(made, "setting"), counted(changed.size(), "device"));
  if (report.end != ChangeEnd::done) {
    report.summary +=
        made > 0 ? fmt::format(" {} before that; `configure rollback` restores them.", extent) : " No change was kept.";
    return report;
  }
  // Also show what is still different. For example, a new limit takes effect only after a restart.
  for (DevicePlan& shown : report.devices) {
    const auto& now = latest.at(shown.device).settings;
    std::erase_if(shown.settings, [](const Setting& each) { return !each.is_due(); });
    std::ranges::copy_if(now, std::back_inserter(shown.settings), [&](const Setting& each) {
      return !each.matches && !each.is_due() && each.step <= options_.last_step;
    });
  }
  const Tally after = tally_of(latest, options_.last_step);
  report.summary = fmt::format("{}.{}{}", extent, after.remainder(),
                               after.due > 0 ? " The changes revealed more differences. Apply again." : "");
  report.is_incomplete = after.due + after.manual + after.unread + unsaved_.size() > 0;
  if (!unsaved_.empty())
    report.summary += fmt::format(" {} could not save the change.", counted(unsaved_.size(), "device"));
  return report;
}

}  // namespace starctl::configure
