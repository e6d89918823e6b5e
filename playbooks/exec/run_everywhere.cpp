#include "playbooks/exec/run_everywhere.h"

#include "core/escape.h"
#include "core/text.h"

namespace starctl {

Command as_root(Command command) {
  constexpr std::string_view kThroughSudo = R"sh(
[ "$(id -u)" != 0 ] || exec "$@" 7<&- 8>&-
if command -v sudo >/dev/null && ! sudo -n sh -c : 2>/dev/null && command -v ask_password >/dev/null && ask_password; then
  printf '%s\n' "$password" | sudo -S -p '' -- "$@"
  exit
fi
exec sudo -n -- "$@"
)sh";
  // The command's own input is emptied, so that it never sees a password which sudo did not read.
  command.input = fmt::format("set -- sh -c {}{}", shell_quote("exec </dev/null; " + command.line), kThroughSudo);
  command.line = "sh";
  return command;
}

FoldedResults run_everywhere(Pool& pool, const std::vector<Target>& targets, const Command& command,
                             const std::function<void(const Activity&)>& tick) {
  FoldedResults results;
  std::vector<bool> finished(targets.size());
  Activity activity{"running", 0, targets.size()};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    pool.run(targets[i], command, [&, i](CommandResult result) {
      finished[i] = true;
      ++activity.done;
      results[std::move(result)].push_back(targets[i].name);
    });
  }
  pool.wait([&] { tick(activity); });
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!finished[i])
      results[{.failure = Error{"interrupted before it finished", "", ErrorKind::cancelled}}].push_back(
          targets[i].name);
  }
  return results;
}

Overall overall_of(const FoldedResults& results) {
  Overall overall = Overall::pass;
  for (const auto& [result, names] : results) {
    if (!result.failure && result.exit_status != 0) return Overall::fail;
    if (result.failure) overall = Overall::incomplete;
  }
  return overall;
}

}  // namespace starctl
