#include "playbooks/run_everywhere.h"

#include "core/escape.h"
#include "core/text.h"

namespace starctl {

Command as_root(Command command, const std::optional<std::string>& sudo_password) {
  // The command's own input is emptied, so that it never sees a password which sudo did not ask for.
  const std::string script = concat(R"sh([ "$(id -u)" = 0 ] || set -- sudo )sh", sudo_password ? R"(-S -p "")" : "-n",
                                    R"( -- "$@"; exec "$@")");
  command.line =
      concat("sh -c ", shell_quote(script), " starctl sh -c ", shell_quote("exec </dev/null; " + command.line));
  if (sudo_password) command.input = *sudo_password + "\n";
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
