#include "configure/edit_scripts.h"

#include "configure/boot_files.h"
#include "core/escape.h"
#include "core/text.h"
#include "devices/fleet/device_commands.h"

namespace starctl::configure {
namespace {

constexpr std::string_view kStateMark = "@state ";

// Descriptor 9 is the lock, which no daemon that a command starts may inherit.
constexpr std::string_view kAttemptFunctions = R"sh(
PATH=$PATH:/usr/local/bin:/usr/local/sbin:/usr/sbin:/sbin LC_ALL=C
export PATH LC_ALL
mkdir -p -m 700 "$folder" && cd "$folder" || exit
lock() { exec 9>lock && flock 9 || exit; }
is_own() { [ "$(cat attempt 2>/dev/null)" = "$attempt" ]; }
is_pending() { [ "$(cat state 2>/dev/null)" = pending ]; }
end_as() { echo "$1" >state; rm -f forward backward finish guard; }
take_back() { sh backward >>log 2>&1 9>&-; end_as taken_back; }
tell() { tail -n 20 log; echo "@state $(cat state)"; }
)sh";

std::string preamble(const Edit& edit) {
  return fmt::format("folder=/run/starctl/{}.edit\nattempt={}{}", shell_quote(file_name_for(edit.device)),
                     shell_quote(edit.attempt), kAttemptFunctions);
}

std::int64_t whole_seconds(Millis time) { return std::chrono::ceil<std::chrono::seconds>(time).count(); }

// `finish` runs once the attempt is confirmed.
std::string begin_script(const Edit& edit, Direction direction, const std::string& finish,
                         const AttemptLimits& limits) {
  const bool applies = direction == Direction::apply;
  const std::size_t count = edit.settings.size();
  std::string forward;
  std::string backward = "reached=$(cat reached)\n";
  for (std::size_t i = 0; i < count; ++i) {
    // One setting that cannot be restored must not keep the others as they are.
    const Setting& made = edit.settings[applies ? i : count - 1 - i];
    forward +=
        fmt::format("echo {} >reached\n{{ {}; }} >/dev/null || {{ echo {}{}", i + 1, applies ? made.command : made.undo,
                    shell_quote(made.name + " failed"), applies ? "; exit 1; }\n" : "; }\n");
    const Setting& unmade = edit.settings[applies ? count - 1 - i : i];
    backward +=
        fmt::format("[ $reached -lt {} ] || {{ {}; }} >/dev/null || echo {}\n", count - i,
                    applies ? unmade.undo : unmade.command, shell_quote(unmade.name + " could not be taken back"));
  }
  // It starts with the lock held, so whoever waits for that waits for the commands.
  const std::string guard = fmt::format(
      "{}timeout {} sh forward >>log 2>&1 9>&- || take_back\nexec 9>&-\nwaited=0\nwhile is_own && is_pending && [ "
      "$((waited += 1)) -le {} ]; do sleep 1; done\nlock\nif is_own && is_pending; then echo 'it was not confirmed in "
      "time' >>log; take_back; fi\n",
      preamble(edit), whole_seconds(limits.making), whole_seconds(limits.unconfirmed));
  return fmt::format(
      "{}for tool in flock setsid timeout; do command -v $tool >/dev/null || {{ echo \"it has no $tool\" >&2; exit 1; "
      "}}; done\nlock\n[ ! -e \"cancelled.$attempt\" ] || exit\n! is_pending || take_back\nset -e\n{}{}{}{}echo "
      "\"$attempt\" >attempt\necho 0 >reached\n: >log\necho pending >state\nset +e\nsetsid sh guard </dev/null "
      ">/dev/null 2>&1 3>&- &\nexec 9>&-\nlock\ntell\n",
      preamble(edit), write_command("forward", forward), write_command("backward", backward),
      write_command("finish", finish), write_command("guard", guard));
}

}  // namespace

std::string apply_script(const Edit& edit, Os os, const AttemptLimits& limits) {
  return begin_script(edit, Direction::apply, keep_commands(edit, os), limits);
}

std::string undo_script(const Edit& edit, const Reversal& reversal, Os os, const AttemptLimits& limits) {
  const auto left_alone = reversal.left_alone();
  Edit undone = edit;
  std::erase_if(undone.settings, [&](const Setting& each) { return left_alone.contains(each.name); });
  // What somebody's work depends on must still come back after a reboot.
  Edit needed = edit;
  std::erase_if(needed.settings, [&](const Setting& each) {
    return each.keeper != Keeper::boot_script || !reversal.still_needed.contains(each.name);
  });
  return begin_script(undone, Direction::roll_back,
                      forget_commands(undone) + (needed.settings.empty() ? "" : keep_commands(needed, os)), limits);
}

std::string confirm_script(const Edit& edit) {
  return fmt::format(
      "{}lock\nis_own || {{ echo '@state unknown'; exit; }}\nif is_pending; then : >log; sh finish >log 2>/dev/null "
      "9>&-; end_as confirmed; fi\ntell\n",
      preamble(edit));
}

std::string settle_script(const Edit& edit) {
  return fmt::format(
      "{}lock\nif is_own; then ! is_pending || take_back; tell; exit; fi\n: >\"cancelled.$attempt\"\nif [ -e {} ]; "
      "then echo '@state unknown_but_kept'; else echo '@state unknown'; fi\n",
      preamble(edit), boot_script_path(edit));
}

Result<AttemptAnswer> answer_in(const Result<std::string>& output) {
  if (!output) return output.error();
  const auto last = last_line(*output);
  const auto state =
      last.starts_with(kStateMark) ? parse_enum<AttemptState>(last.substr(kStateMark.size())) : std::nullopt;
  if (!state) return Error{fmt::format("its answer was not understood: {}", last.substr(0, 200))};
  AttemptAnswer answer{*state};
  for (const auto line : split_lines(*output)) {
    if (!trim(line).empty() && !line.starts_with(kStateMark)) answer.remarks.emplace_back(trim(line).substr(0, 300));
  }
  return answer;
}

}  // namespace starctl::configure
