#include "configure/configurer.h"

#include "core/escape.h"
#include "core/host_set.h"
#include "core/os/random.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"

namespace starctl::configure {
namespace {

constexpr std::size_t kSettingsInATimeout = 25;
constexpr std::size_t kTimeoutsOfASlowSetting = 4;

// Restarting a daemon or splitting a cage takes long.
std::size_t timeouts_for(const Rollout& rollout, const std::vector<std::size_t>& places) {
  std::size_t most = 1;
  for (const std::size_t place : places) {
    const auto& settings = rollout.edits[place].settings;
    const auto slow = std::count_if(settings.begin(), settings.end(), [](const Setting& each) {
      return contains(each.command, "systemctl") || each.name.ends_with(".breakout");
    });
    most = std::max(most, 1 + settings.size() / kSettingsInATimeout + kTimeoutsOfASlowSetting * slow);
  }
  return most;
}

void add_remarks(const std::vector<std::string>& remarks, Edit& edit) {
  for (const auto& remark : remarks) {
    if (!contains(edit.note, remark)) edit.note += fmt::format("{}{}", edit.note.empty() ? "" : "; ", remark);
  }
}

// After a reboot the device has forgotten the attempt. An undoing is then simply done again.
EditState state_after(EditState under_way, AttemptState attempt) {
  if (under_way == EditState::restoring)
    return attempt == AttemptState::confirmed ? EditState::restored : EditState::kept;
  return attempt == AttemptState::confirmed || attempt == AttemptState::unknown_but_kept ? EditState::kept
                                                                                         : EditState::reverted;
}

}  // namespace

// Boot scripts run in the order of their names.
std::string new_token() {
  const auto now = std::chrono::floor<Millis>(std::chrono::system_clock::now()).time_since_epoch();
  return fmt::format("{}-{}", now.count(), to_hex(random_bytes(4)));
}

void add_edit_reports(const Rollout& rollout, ConfigureReport& report) {
  for (const Edit& edit : rollout.edits) report.edits.push_back({edit.device, edit.wave, edit.state, edit.note});
}

std::string describe_wave(const Rollout& rollout, const std::vector<std::size_t>& places) {
  std::vector<std::string> devices;
  devices.reserve(places.size());
  for (const std::size_t place : places) devices.push_back(rollout.edits[place].device);
  return fmt::format("wave {} ({})", rollout.edits[places.front()].wave, fold_host_set(devices));
}

Configurer::Answers Configurer::tell(const Rollout& rollout, const Places& places,
                                     const std::function<std::string(const Edit&)>& script_of, std::size_t timeouts,
                                     const std::string& what) {
  std::vector<DeviceCommand> scripts;
  for (const std::size_t place : places)
    scripts.push_back(
        {inventory_.find_device(rollout.edits[place].device).value_or(DeviceId{}), script_of(rollout.edits[place])});
  Answers answers;
  for (const auto& output : run_scripts_as_root(fleet_, inventory_, std::move(scripts), timeouts, what))
    answers.push_back(answer_in(output));
  return answers;
}

Result<Configurer::Answers> Configurer::begin(Rollout& rollout, const Places& places, Direction direction) {
  for (const std::size_t place : places) {
    rollout.edits[place].state = direction == Direction::apply ? EditState::changing : EditState::restoring;
    rollout.edits[place].attempt = new_token();
    rollout.edits[place].note.clear();
  }
  if (const auto stored = journal_->store(rollout, places); !stored) return stored.error();
  const std::size_t timeouts = timeouts_for(rollout, places);
  const AttemptLimits limits{fleet_.pool().options().timeout * timeouts, options_.revert_after};
  const auto script_of = [&](const Edit& edit) {
    const Os os = inventory_[inventory_.find_device(edit.device).value_or(DeviceId{})].os;
    return direction == Direction::apply ? apply_script(edit, os, limits)
                                         : undo_script(edit, reversals_.at(edit.device), os, limits);
  };
  Answers answers = tell(rollout, places, script_of, timeouts + 1, "changing");
  for (std::size_t i = 0; i < places.size(); ++i)
    add_remarks(answers[i] ? answers[i]->remarks : std::vector{answers[i].error().message}, rollout.edits[places[i]]);
  return answers;
}

Outcome Configurer::confirm(Rollout& rollout, const Places& places) {
  const Answers answers = tell(rollout, places, confirm_script, 2, "confirming");
  Places unconfirmed;
  for (std::size_t i = 0; i < places.size(); ++i) {
    Edit& edit = rollout.edits[places[i]];
    add_remarks(answers[i] ? answers[i]->remarks : std::vector{answers[i].error().message}, edit);
    if (answers[i] && answers[i]->state == AttemptState::confirmed) {
      edit.state = state_after(edit.state, AttemptState::confirmed);
    } else {
      unconfirmed.push_back(places[i]);
    }
  }
  const auto stored = journal_->store(rollout, places);
  return stored ? settle(rollout, unconfirmed, options_.revert_after) : stored;
}

// A device that has been cut off comes back within `patience` of its own accord.
Outcome Configurer::settle(Rollout& rollout, Places places, Millis patience) {
  const auto deadline = Clock::now() + patience + fleet_.pool().options().timeout;
  while (!places.empty()) {
    const Answers answers = tell(rollout, places, settle_script, timeouts_for(rollout, places), "taking back");
    Places silent;
    for (std::size_t i = 0; i < places.size(); ++i) {
      Edit& edit = rollout.edits[places[i]];
      if (answers[i]) {
        edit.state = state_after(edit.state, answers[i]->state);
        add_remarks(answers[i]->remarks, edit);
      } else if (answers[i].error().kind == ErrorKind::needs_root && patience > Millis()) {
        edit.state = state_after(edit.state, AttemptState::unknown);  // so it never began
      } else {
        silent.push_back(places[i]);
      }
    }
    if (const auto stored = journal_->store(rollout, places); !stored) return stored;
    places = std::move(silent);
    if (places.empty() || patience == Millis() || Clock::now() > deadline ||
        !fleet_.pause(std::chrono::seconds(1), "waiting for a device to revert by itself"))
      break;
  }
  return Done{};
}

Outcome Configurer::settle_leftovers(std::vector<Rollout>& rollouts, ConfigureReport& report) {
  for (Rollout& rollout : rollouts) {
    Places places;
    for (std::size_t i = 0; journal_ != nullptr && i < rollout.edits.size(); ++i) {
      if (rollout.edits[i].is_under_way() && inventory_.find_device(rollout.edits[i].device)) places.push_back(i);
    }
    if (const auto settled = settle(rollout, places, {}); !settled) return settled;
    for (const std::size_t place : places) {
      const Edit& edit = rollout.edits[place];
      report.notes.push_back(
          fmt::format("{} was left half done by an earlier run, and {}.", edit.device,
                      edit.is_under_way() ? "does not answer" : fmt::format("is now {}", name_of(edit.state))));
    }
  }
  return Done{};
}

bool Configurer::is_refused(const std::vector<DeviceId>& devices, std::vector<Objection> objections,
                            ConfigureReport& report) {
  for (Objection& objection : surveyor_.jobs_on(hosts_behind(inventory_, devices)))
    objections.push_back(std::move(objection));
  for (Objection& objection : objections)
    (options_.overrides.contains(objection.guard) ? report.overridden : report.refusals)
        .push_back(std::move(objection));
  if (!report.refusals.empty()) report.end = ChangeEnd::refused;
  return !report.refusals.empty();
}

}  // namespace starctl::configure
