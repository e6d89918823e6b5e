#include <memory>

#include "cli/commands.h"
#include "cli/run_flags.h"

namespace starctl {
namespace {

void add_probe_links(CommandLine& parent) {
  CommandLine command =
      parent.command("links", "Read both ends of every cable: state, errors, light and RoCE's settings",
                     "starctl probe links -i cluster.yaml --sample 1m");
  const auto flags = std::make_shared<RunFlags>();
  flags->add_run_to(command);
  command.option("--sample", "TIME", flags->settings["sample"],
                 "Between the two readings of the counters (default 10s)");
  command.option("--max-optical-loss", "DB", flags->settings["max_optical_loss"],
                 "From one end's transmitter to the other's receiver (default 2.5dB)");
  command.option("--max-raw-ber", "RATE", flags->settings["max_raw_ber"], "Before FEC (default 1e-6)");
  command.option("--max-ber", "RATE", flags->settings["max_ber"], "After FEC (default 1e-12)");
  flags->access.add_to(command, true);
  flags->output.add_to(command);
  command.on_run([flags] { return run_or_replay("probe-links", "links", *flags); });
}

void add_probe_prbs(CommandLine& parent) {
  CommandLine command = parent.command("prbs", "Grade every lane with a test pattern; takes links down, in waves",
                                       "starctl probe prbs -i cluster.yaml --ber 1e-13 --apply");
  const auto flags = std::make_shared<RunFlags>();
  flags->add_run_to(command);
  flags->add_test_to(command);
  flags->add_listen_to(command);
  command.option("--max-raw-ber", "RATE", flags->settings["max_raw_ber"],
                 "The worst that is Good, on a link with FEC (default 1e-6)");
  command.option("--max-ber", "RATE", flags->settings["max_ber"], "The same, on a link without (default 1e-12)");
  flags->access.add_to(command, true);
  flags->output.add_to(command);
  command.on_run([flags] { return run_or_replay("probe-prbs", "prbs", *flags); });
}

}  // namespace

void add_probe(CommandLine& program) {
  CommandLine command =
      program.command("probe", "Take one measurement by itself", "starctl probe links -i cluster.yaml");
  add_probe_links(command);
  add_probe_prbs(command);
}

}  // namespace starctl
