#include "configure/configurer.h"

#include "core/escape.h"
#include "core/host_set.h"
#include "core/os/random.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"
#include "devices/sonic/sonic_configuration.h"

namespace starctl::configure {
namespace {

constexpr std::size_t kSettingsPerTimeout = 25;
constexpr std::size_t kTimeoutsPerSlowSetting = 4;

// The time limit for these edits, as a multiple of the SSH command timeout. Daemon restarts and breakouts are slow.
std::size_t timeouts_for(const Rollout& rollout, const std::vector<std::size_t>& indexes) {
  std::size_t most = 1;
  for (const std::size_t index : indexes) {
    const auto& settings = rollout.edits[index].settings;
    const auto slow = std::ranges::count_if(settings, [](const Setting& each) {
      return contains(each.command, "systemctl") || each.name.ends_with(".breakout") || is_saved_config(each) ||
             equals_any(each.name, {kPresetSetting, kBuffersSetting});
    });
    most = std::max(most, 1 + settings.size() / kSettingsPerTimeout + kTimeoutsPerSlowSetting * slow);
  }
  return most;
}

void add_remarks(const Result<AttemptAnswer>& answer, Edit& edit) {
  const auto remarks = answer ? answer->remarks : std::vector{answer.error().message};
  for (const auto& remark : remarks) {
    if (!contains(edit.note, remark)) edit.note += (edit.note.empty() ? "" : "; ") + remark;
  }
}

// A device that rebooted no longer knows the attempt. An interrupted rollback then counts as not done, and is repeated.
EditState state_after(EditState under_way, AttemptState attempt) {
  if (under_way == EditState::restoring)
    return attempt == AttemptState::confirmed ? EditState::restored : EditState::kept;
  return attempt == AttemptState::confirmed || attempt == AttemptState::unknown_but_kept ? EditState::kept
                                                                                         : EditState::reverted;
}

}  // namespace

// A token starts with the time, because boot scripts run in the order of their names.
std::string new_token() {
  const auto now = std::chrono::floor<Millis>(std::chrono::system_clock::now()).time_since_epoch();
  return fmt::format("{}-{}", now.count(), to_hex(random_bytes(4)));
}

std::vector<Objection> objections_for(Guard guard, const DevicesByProblem& devices, const std::string& remedy) {
  std::vector<Objection> objections;
  objections.reserve(devices.size());
  for (const auto& [problem, names] : devices)
    objections.push_back({guard, fmt::format("{}: {}", fold_host_set(names), problem), remedy});
  return objections;
}

ConfigureReport interrupted_report() {
  return {.end = ChangeEnd::failed, .summary = "Interrupted.", .is_incomplete = true};
}

void add_edit_reports(const Rollout& rollout, ConfigureReport& report) {
  for (const Edit& edit : rollout.edits) report.edits.push_back({edit.device, edit.wave, edit.state, edit.note});
}

std::string describe_wave(const Rollout& rollout, const std::vector<std::size_t>& indexes) {
  std::vector<std::string> devices;
  devices.reserve(indexes.size());
  for (const std::size_t index : indexes) devices.push_back(rollout.edits[index].device);
  return fmt::format("wave {} ({})", rollout.edits[indexes.front()].wave, fold_host_set(devices));
}

Candidate Configurer::candidate_of(const Edit& edit) const {
  const auto rollback = rollbacks_.find(edit.device);
  return {edit.attempt, api_commands_of(edit, rollback == rollbacks_.end() ? nullptr : &rollback->second),
          options_.revert_after, with_factory_files_.contains(edit.device)};
}

// The requests to the APIs are queued first, so that they run at the same time as the scripts.
Configurer::Answers Configurer::send(const Rollout& rollout, const Indexes& indexes, CommitStep step,
                                     const std::function<std::string(const Edit&)>& script_of, std::size_t timeouts,
                                     const std::string& what) {
  Answers answers(indexes.size(), Error{"it did not answer"});
  std::vector<DeviceCommand> scripts;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    const Edit& edit = rollout.edits[indexes[i]];
    if (is_committed_by_api(edit)) {
      queue_commit_step(fleet_, inventory_[device_of(edit)], step, candidate_of(edit), answers[i]);
    } else {
      scripts.push_back({device_of(edit), script_of(edit)});
      places.push_back(i);
    }
  }
  const auto outputs = run_scripts_as_root(fleet_, inventory_, std::move(scripts), timeouts, what);
  for (std::size_t i = 0; i < places.size(); ++i) answers[places[i]] = answer_in(outputs[i]);
  return answers;
}

// The switch names a candidate, and the journal needs that name before the commit. Returns the failures, by edit.
std::map<std::size_t, Error> Configurer::prepare_candidates(Rollout& rollout, const Indexes& indexes) {
  std::map<std::size_t, Result<std::string>> names;
  for (const std::size_t index : indexes) {
    const Edit& edit = rollout.edits[index];
    if (is_committed_by_api(edit))
      queue_prepare(fleet_, inventory_[device_of(edit)], candidate_of(edit),
                    names.emplace(index, std::string()).first->second);
  }
  if (!names.empty()) fleet_.pool().finish([&] { fleet_.tick({"preparing the change"}); });
  std::map<std::size_t, Error> failures;
  for (const auto& [index, name] : names) {
    rollout.edits[index].attempt = name ? *name : "";
    if (!name) failures.emplace(index, name.error());
  }
  return failures;
}

Result<Configurer::Answers> Configurer::begin(Rollout& rollout, const Indexes& indexes, EditState under_way) {
  for (const std::size_t index : indexes) {
    rollout.edits[index].state = under_way;
    rollout.edits[index].attempt = new_token();
    rollout.edits[index].note.clear();
  }
  const auto unprepared = prepare_candidates(rollout, indexes);
  if (const auto stored = journal_->store(rollout, indexes); !stored) return stored.error();
  const std::size_t timeouts = timeouts_for(rollout, indexes);
  const AttemptLimits limits{fleet_.pool().options().timeout * timeouts, options_.revert_after};
  const auto script_of = [&](const Edit& edit) {
    const Device& device = inventory_[device_of(edit)];
    return under_way == EditState::changing ? apply_script(edit, device, limits)
                                            : undo_script(edit, rollbacks_.at(edit.device), device, limits);
  };
  Answers answers = send(rollout, indexes, &ConfirmedCommit::commit, script_of, timeouts + 1, "changing");
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    if (unprepared.contains(indexes[i])) answers[i] = unprepared.at(indexes[i]);
    add_remarks(answers[i], rollout.edits[indexes[i]]);
  }
  return answers;
}

Outcome Configurer::confirm(Rollout& rollout, const Indexes& indexes) {
  const Answers answers = send(rollout, indexes, &ConfirmedCommit::confirm, confirm_script, 2, "confirming");
  Indexes unconfirmed;
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    Edit& edit = rollout.edits[indexes[i]];
    add_remarks(answers[i], edit);
    if (answers[i] && answers[i]->state == AttemptState::confirmed) {
      edit.state = state_after(edit.state, AttemptState::confirmed);
      if (!answers[i]->remarks.empty()) unsaved_.insert(edit.device);
    } else {
      unconfirmed.push_back(indexes[i]);
    }
  }
  const auto stored = journal_->store(rollout, indexes);
  return stored ? settle(rollout, unconfirmed, options_.revert_after) : stored;
}

// Reverts unconfirmed edits. If an edit made its device unreachable, the device reverts by itself within `timeout`.
Outcome Configurer::settle(Rollout& rollout, Indexes indexes, Millis timeout) {
  const auto deadline = Clock::now() + timeout + fleet_.pool().options().timeout;
  while (!indexes.empty()) {
    const Answers answers =
        send(rollout, indexes, &ConfirmedCommit::settle, settle_script, timeouts_for(rollout, indexes), "reverting");
    Indexes unanswered;
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      Edit& edit = rollout.edits[indexes[i]];
      if (answers[i]) {
        edit.state = state_after(edit.state, answers[i]->state);
        add_remarks(answers[i], edit);
      } else if (answers[i].error().kind == ErrorKind::needs_root && timeout > Millis()) {
        edit.state = state_after(edit.state, AttemptState::unknown);  // the attempt never started
      } else {
        unanswered.push_back(indexes[i]);
      }
    }
    if (const auto stored = journal_->store(rollout, indexes); !stored) return stored;
    indexes = std::move(unanswered);
    if (indexes.empty() || timeout == Millis() || Clock::now() > deadline ||
        !fleet_.pause(std::chrono::seconds(1), "waiting for a device to revert by itself"))
      break;
  }
  return Done{};
}

Outcome Configurer::settle_leftovers(std::vector<Rollout>& rollouts, ConfigureReport& report) {
  for (Rollout& rollout : rollouts) {
    Indexes indexes;
    for (std::size_t i = 0; journal_ != nullptr && i < rollout.edits.size(); ++i) {
      if (rollout.edits[i].is_under_way() && inventory_.find_device(rollout.edits[i].device)) indexes.push_back(i);
    }
    if (const auto settled = settle(rollout, indexes, {}); !settled) return settled;
    for (const std::size_t index : indexes) {
      const Edit& edit = rollout.edits[index];
      report.notes.push_back(fmt::format("An earlier run left a change unfinished on {}. {}.", edit.device,
                                         edit.is_under_way()
                                             ? "The device does not answer"
                                             : fmt::format("The change is now {}", name_of(edit.state))));
    }
  }
  return Done{};
}

bool Configurer::is_refused(const std::vector<DeviceId>& devices, std::vector<Objection> objections,
                            ConfigureReport& report) {
  std::ranges::move(reader_.jobs_affected_by(devices), std::back_inserter(objections));
  for (const Objection& each : objections)
    (options_.overrides.contains(each.guard) ? report.overridden : report.refusals).push_back(each);
  if (!report.refusals.empty()) report.end = ChangeEnd::refused;
  return !report.refusals.empty();
}

}  // namespace starctl::configure
