#include "cli/commands.h"
#include "cli/run_flags.h"

namespace starctl {

void add_validate(CommandLine& program) {
  CommandLine command = program.command("validate", "Check hosts, ports and cables against the plan, in stages",
                                        "starctl validate -i cluster.yaml --hosts 'gpu[01-08]'");
  const auto flags = std::make_shared<RunFlags>();
  command.flag("--local", flags->local, "Check this machine, with no inventory or SSH");
  flags->add_to(command, "acceptance (the default), quick (the default with --local), or a file");
  command.on_run([flags] { return run_or_replay("validate", flags->local ? "quick" : "acceptance", *flags); });
}

}  // namespace starctl
