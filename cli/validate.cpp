#include "cli/commands.h"
#include "cli/run_flags.h"

namespace starctl {

void add_validate(CommandLine& program) {
  CommandLine command = program.command("validate", "Check hosts, ports and cables against the plan, in stages",
                                        "starctl validate -i cluster.yaml --hosts 'gpu[01-08]'");
  const auto flags = std::make_shared<RunFlags>();
  command.flag("--local", flags->local, "Check this machine, with no inventory or SSH");
  command.flag("--fail-only", flags->fail_only,
               "Exit non-zero for a fault alone, as Slurm's health check and prolog need");
  flags->add_to(command, "acceptance (the default), quick (the default with --local), node, or a file");
  command.on_run([flags] {
    flags->local = flags->local || (flags->playbook == "node" && flags->inventory.empty());
    return run_or_replay("validate", flags->local ? "quick" : "acceptance", *flags);
  });
}

}  // namespace starctl
