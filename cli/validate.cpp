#include "cli/commands.h"
#include "cli/configure.h"

namespace starctl {

void add_validate(CommandLine& program) {
  CommandLine command = program.command("validate", "Check hosts, ports and cables against the inventory, in stages",
                                        "starctl validate -i cluster.yaml --hosts 'gpu[01-08]'");
  const auto all = std::make_shared<ConfigureFlags>();
  RunFlags* flags = &all->run;
  flags->purpose = kValidation;
  command.flag("--local", flags->local, "Check this machine, with no inventory or SSH");
  static bool fail_only = false;  // main reads this flag from the raw arguments
  command.flag("--fail-only", fail_only, "Exit non-zero only for a fault; for Slurm's health check and prolog");
  command.option("--rerun-failed", "RUN", flags->rerun, "After a repair, repeat only what did not pass in this run");
  flags->add_to(command, "acceptance (the default), quick (the default with --local), node, bringup, or a file");
  command.on_run([all, flags] {
    if (flags->playbook == "bringup") return bring_up(*all);
    flags->local = flags->local || (flags->playbook == "node" && flags->inventory.empty());
    return run_or_replay("validate", flags->local ? "quick" : "acceptance", *flags);
  });
}

}  // namespace starctl
