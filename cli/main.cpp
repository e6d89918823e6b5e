#include <algorithm>
#include <csignal>

#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "devices/ssh/system_ssh.h"
#include "devices/transport/agent_image.h"
#include "reports/json.h"

namespace starctl {
namespace {

// This searches the raw arguments, because they may have failed to parse.
bool has_flag(const std::vector<std::string>& arguments, std::string_view flag) {
  const auto end = std::ranges::find(arguments, "--");
  return std::find(arguments.begin(), end, flag) != end;
}

Exit report(const Error& error, Exit status, const std::vector<std::string>& arguments) {
  print_error("starctl", error);
  return has_flag(arguments, "--json") ? *print(error_as_json(error), status) : status;
}

Exit run(const std::vector<std::string>& arguments) {
  try {
    const std::string needs = has_flag(arguments, "--version") ? "\nHosts need " + needs_of_the_agent() + "." : "";
    CommandLine program("starctl", "Proves a GPU cluster fit for handover, and names the part at fault.",
                        STARCTL_VERSION + needs);
    for (const auto add :
         {add_validate, add_diagnose, add_inspect, add_profile, add_inventory, add_probe, add_isolate, add_restore,
          add_watch, add_configure, add_bringup, add_plan, add_report, add_exec, add_explain, add_manual})
      add(program);
    const auto status = program.run(arguments);
    return status ? *status : report(status.error(), was_interrupted() ? Exit::incomplete : Exit::bad_input, arguments);
  } catch (const std::bad_alloc&) {
    return report({"there is not enough memory for this input", "Give less input at once, or allow more memory."},
                  Exit::incomplete, arguments);
  } catch (const std::exception& failure) {
    return report({fmt::format("internal error: {}", failure.what()), "Please report this to starctl's maintainers."},
                  Exit::incomplete, arguments);
  }
}

}  // namespace
}  // namespace starctl

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then a write error like a full disk
  if (const auto answered = starctl::serve_as_askpass(argc == 2 ? argv[1] : "")) return *answered;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const starctl::Exit status = starctl::run(arguments);
  // With --fail-only, only a fault gives a non-zero status. Slurm drains a node on any non-zero status, so a typing
  // mistake in a profile would drain every node.
  const bool ignores_status =
      starctl::has_flag(arguments, "--fail-only") && arguments.front() == "validate" && status != starctl::Exit::fault;
  return ignores_status ? 0 : static_cast<int>(status);
}
