#include "configure/edit_scripts.h"

#include "core/escape.h"
#include "core/text.h"

namespace starctl::embedded {
std::string_view boot_script();
std::string_view boot_unit();
std::string_view edit_script();
}  // namespace starctl::embedded

namespace starctl::configure {
namespace {

constexpr std::string_view kStateMark = "@state ";

// One line of shell that calls a function. Every value reaches the scripts this way, as a quoted argument.
std::string call(std::string function, const std::vector<std::string>& arguments) {
  for (const auto& argument : arguments) function += " " + shell_quote(argument);
  return function + "\n";
}

// A script with the commands of the settings whose `keeper` (how they survive a reboot) is one of `keepers`.
std::string script_of(const std::vector<Setting>& settings, const std::set<Persistence>& keepers) {
  std::string script(embedded::boot_script());
  if (keepers.contains(Persistence::itself) && std::ranges::any_of(settings, is_saved_config))
    script += network_manager_functions();
  for (const Setting& each : settings) {
    const bool is_prepared = each.matches && each.step == SettingStep::preparation;
    if (keepers.contains(each.keeper) && each.obstacle.empty() && each.entries.empty() && !is_prepared)
      script += call("setting", {each.name, each.command});
  }
  return script + "finish\n";
}

std::string boot_script_path(const Edit& edit) { return fmt::format("/etc/starctl/boot.d/{}.sh", edit.token); }

std::string save_calls(const Edit& edit, const Device& device) {
  std::string calls;
  if (const auto* configuration = configuration_for(device);
      configuration != nullptr && configuration->commit == nullptr) {
    for (const auto& command : configuration->save_commands(edit.settings)) calls += call("save_with", {command});
  }
  return calls;
}

// The boot script is written even if it has no settings: after a reboot, it shows that the edit was confirmed.
std::string keep_calls(const Edit& edit, const Device& device) {
  std::vector arguments = {boot_script_path(edit),
                           std::string(trim(script_of(edit.settings, {Persistence::boot_script})))};
  const SwitchConfiguration* configuration = configuration_for(device);
  if (configuration != nullptr && any_kept_by(edit.settings, Persistence::boot_script)) {
    arguments.insert(arguments.end(), {std::string(trim(embedded::boot_unit())), "multi-user.target"});
    std::ranges::copy(configuration->services_that_lose_settings, std::back_inserter(arguments));
  }
  return call("keep_boot_script", arguments) + save_calls(edit, device);
}

std::string edit_script(const std::string& calls) {
  return fmt::format("{}{}{}", embedded::edit_script(), network_manager_functions(), calls);
}

std::string attempt_script(const Edit& edit, const std::string& calls) {
  return edit_script(call("open_edit", {file_name_for(edit.device), edit.attempt}) + calls);
}

std::string seconds_text(Millis time) { return fmt::to_string(std::chrono::ceil<std::chrono::seconds>(time).count()); }

// Runs the settings' commands with the function `run`. The `finish` calls run once the attempt is confirmed.
std::string begin_script(const Edit& edit, const char* run, const std::string& finish, const AttemptLimits& limits) {
  std::string forward;
  std::string backward;
  for (std::size_t i = 0; i < edit.settings.size(); ++i) {
    const Setting& setting = edit.settings[i];
    forward += call(run, {fmt::to_string(i + 1), setting.name, setting.command});
    backward.insert(0, call("revert_setting", {fmt::to_string(i + 1), setting.name, setting.undo}));
  }
  const std::string guard = call("guard_edit", {seconds_text(limits.commands), seconds_text(limits.confirmation)});
  return attempt_script(edit, call("begin_edit", {edit_script(forward), edit_script(backward), edit_script(finish),
                                                  attempt_script(edit, guard)}));
}

}  // namespace

std::string apply_script(const Edit& edit, const Device& device, const AttemptLimits& limits) {
  return begin_script(edit, "apply_setting", keep_calls(edit, device), limits);
}

std::string undo_script(const Edit& edit, const RollbackPlan& rollback, const Device& device,
                        const AttemptLimits& limits) {
  // A rollback is the edit in reverse order, with each command and its undo exchanged.
  const auto left_alone = rollback.left_alone();
  Edit inverse = edit;
  std::erase_if(inverse.settings, [&](const Setting& each) { return left_alone.contains(each.name); });
  std::ranges::reverse(inverse.settings);
  for (Setting& each : inverse.settings) std::swap(each.command, each.undo);
  // A setting that somebody's later change depends on must still survive a reboot.
  Edit needed = edit;
  std::erase_if(needed.settings, [&](const Setting& each) {
    return each.keeper != Persistence::boot_script || !rollback.still_needed.contains(each.name);
  });
  std::string finish = call("remove_boot_script", {boot_script_path(edit)}) + save_calls(inverse, device);
  if (!needed.settings.empty()) finish += keep_calls(needed, device);
  return begin_script(inverse, "undo_setting", finish, limits);
}

std::string confirm_script(const Edit& edit) { return attempt_script(edit, call("confirm_edit", {})); }

std::string settle_script(const Edit& edit) {
  return attempt_script(edit, call("settle_edit", {boot_script_path(edit)}));
}

Result<AttemptAnswer> answer_in(const Result<std::string>& output) {
  if (!output) return output.error();
  const auto last = last_line(*output);
  const auto state =
      last.starts_with(kStateMark) ? parse_enum<AttemptState>(last.substr(kStateMark.size())) : std::nullopt;
  if (!state) return Error{fmt::format("unexpected answer from the device: {}", last.substr(0, 200))};
  AttemptAnswer answer{*state};
  for (const auto line : split_lines(*output)) {
    if (!trim(line).empty() && !line.starts_with(kStateMark)) answer.remarks.emplace_back(trim(line).substr(0, 300));
  }
  return answer;
}

FilesByName site_files(const Device& device, const std::vector<Setting>& settings) {
  const SwitchConfiguration* configuration = configuration_for(device);
  if (configuration == nullptr) return {};
  FilesByName files = configuration->native_files(device, settings);
  if (any_kept_by(settings, Persistence::boot_script)) {
    files["boot.sh"] = script_of(settings, {Persistence::boot_script});
    files["starctl-configure.service"] = embedded::boot_unit();
  }
  if (const auto once = script_of(settings, {Persistence::itself, Persistence::config_db}); once != script_of({}, {}))
    files["once.sh"] = once;
  return files;
}

}  // namespace starctl::configure
