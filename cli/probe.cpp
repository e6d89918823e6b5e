#include <memory>

#include "cli/commands.h"
#include "cli/running.h"

namespace starctl {
namespace {

std::shared_ptr<RunFlags> probe_flags() { return std::make_shared<RunFlags>(RunFlags{.purpose = kMeasurement}); }

void add_probe_ping(CommandLine& parent, bool counts) {
  const std::string name = counts ? "ping" : "trace";
  CommandLine command = parent.command(name,
                                       counts ? "Count probes between two ports; or, without any, across every cable"
                                              : "Show the switches that flows between two ports pass",
                                       fmt::format("starctl probe {} -i cluster.yaml gpu01:rail0 gpu09:rail0", name));
  const auto flags = probe_flags();
  const auto ends = std::make_shared<std::vector<std::string>>();
  command.words("FROM_AND_TO", *ends, "Two hosts, each as HOST or HOST:PORT");
  flags->add_run_to(command);
  command.option("--flows", "N", flags->settings["flows"], "Source ports to try between the two (default 8)");
  if (counts) {
    command.option("--count", "N", flags->settings["count"],
                   "Probes of each size on each flow between the two (default 100)");
    command.option("--packets", "N", flags->settings["packets"],
                   "Probes across each direction of every cable (default 2000)");
    command.option("--rate", "N", flags->settings["rate"], "Probes a second from each port (default 10000)");
    command.option("--max-loss", "PERCENT", flags->settings["max_loss"], "Default 0.1%");
  }
  flags->add_probe_port_to(command);
  flags->access.add_to(command, true);
  flags->output.add_to(command);
  command.on_run([flags, ends, name, counts]() -> Result<Exit> {
    if (ends->empty() && (counts || !flags->from.empty())) return run_or_replay("probe-" + name, "sweep", *flags);
    if (ends->size() != 2)
      return Error{fmt::format("probe {} takes two ports", name), "Name each as HOST or HOST:PORT."};
    flags->settings["from"] = ends->front();
    flags->settings["to"] = ends->back();
    return run_or_replay("probe-" + name, name, *flags);
  });
}

void add_probe_paths(CommandLine& parent) {
  CommandLine command = parent.command("paths", "For each pair of ports, find source ports that take disjoint paths",
                                       "starctl probe paths -i cluster.yaml --hosts 'gpu[01-16]' --json");
  const auto flags = probe_flags();
  flags->add_run_to(command);
  command.option("--flows", "N", flags->settings["flows"], "Source ports to try for each pair (default 32)");
  flags->add_probe_port_to(command);
  flags->access.add_to(command, true);
  flags->output.add_to(command);
  command.on_run([flags] { return run_or_replay("probe-paths", "paths", *flags); });
}

void add_probe_links(CommandLine& parent) {
  CommandLine command =
      parent.command("links", "Read both ends of every cable: state, errors, light and RoCE's settings",
                     "starctl probe links -i cluster.yaml --sample 1m");
  const auto flags = probe_flags();
  flags->add_run_to(command);
  command.option("--sample", "TIME", flags->settings["sample"],
                 "Between the two readings of the counters (default 10s)");
  command.option("--max-optical-loss", "DB", flags->settings["max_optical_loss"],
                 "From one end's transmitter to the other's receiver (default 2.5dB)");
  command.option("--max-raw-ber", "RATE", flags->settings["max_raw_ber"], "Before FEC (default 1e-6)");
  command.option("--max-ber", "RATE", flags->settings["max_ber"], "After FEC (default 1e-12)");
  flags->access.add_to(command, true);
  flags->output.add_to(command);
  flags->purpose.lists_links = true;
  command.on_run([flags] { return run_or_replay("probe-links", "links", *flags); });
}

void add_probe_prbs(CommandLine& parent) {
  CommandLine command = parent.command("prbs", "Grade every lane with a test pattern; takes links down, in waves",
                                       "starctl probe prbs -i cluster.yaml --ber 1e-13 --apply");
  const auto flags = probe_flags();
  flags->add_run_to(command);
  flags->add_test_to(command);
  flags->add_listen_to(command);
  command.option("--max-raw-ber", "RATE", flags->settings["max_raw_ber"],
                 "The worst that is Good, on a link with FEC (default 1e-6)");
  command.option("--max-ber", "RATE", flags->settings["max_ber"], "The same, on a link without (default 1e-12)");
  flags->access.add_to(command, true);
  flags->output.add_to(command);
  flags->purpose.only_tests_bit_errors = true;
  command.on_run([flags] { return run_or_replay("probe-prbs", "prbs", *flags); });
}

}  // namespace

void add_probe(CommandLine& program) {
  CommandLine command =
      program.command("probe", "Take one measurement by itself", "starctl probe links -i cluster.yaml");
  add_probe_ping(command, true);
  add_probe_ping(command, false);
  add_probe_paths(command);
  add_load_probes(command);
  add_probe_links(command);
  add_probe_prbs(command);
}

}  // namespace starctl
