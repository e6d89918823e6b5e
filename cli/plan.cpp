#include "cli/commands.h"

namespace starctl {

void add_plan(CommandLine& program) {
  program.command("plan", "Fit a job to the topology, leaving out what is isolated",
                  "starctl plan ranks -i cluster.yaml");
}

}  // namespace starctl
