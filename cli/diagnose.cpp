#include "cli/commands.h"
#include "cli/run_flags.h"

namespace starctl {

void add_diagnose(CommandLine& program) {
  CommandLine command =
      program.command("diagnose", "Find the part at fault, with the evidence; safe beside a running job",
                      "starctl diagnose -i cluster.yaml");
  const auto flags = std::make_shared<RunFlags>();
  flags->add_to(command, "A file to run in place of the built-in one, as for other sweep settings");
  command.on_run([flags] { return run_or_replay("diagnose", "diagnose", *flags); });
}

}  // namespace starctl
