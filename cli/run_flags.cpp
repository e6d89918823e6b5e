#include "cli/run_flags.h"

#include "cli/progress_display.h"

namespace starctl {

void RunFlags::add_selection_to(CommandLine& command, const char* plane_help) {
  add_inventory_flag(command, inventory);
  command.option("--hosts", "SET", selection.hosts, "Only these hosts, such as gpu[001-064,070]");
  command.option("--racks", "SET", selection.racks, "Only the hosts in these racks");
  command.option("--plane", "NAME", selection.plane, plane_help);
}

void RunFlags::add_run_to(CommandLine& command) {
  add_selection_to(command);
  command.option("--waivers", "FILE", waivers, "Findings to waive, each with a reason and an expiry date");
  command.option("--node-name-map", "FILE", node_name_map,
                 "InfiniBand node names by GUID (default: node-name-map next to the inventory)");
  command.option("--from", "RUN", from, "Evaluate a stored run again, and contact no device");
  command.option("--out", "DIR", out,
                 "The run directory (default: a new one under ~/.local/state/starctl, or under --state-dir)");
  add_state_dir_flag(command, state_dir);
}

void RunFlags::add_test_to(CommandLine& command) {
  command.flag("--apply", apply, "Allow changes, such as taking links down for the PRBS test");
  command.option("--ber", "RATE", settings["test_ber"], "The bit error rate that the test must prove (default 1e-12)");
  command.option("--confidence", "PERCENT", settings["confidence"], "Confidence level for --ber (default 95%)");
  command.option("--wave-size", "N", settings["wave_size"], "Take at most this many cables down at once");
  command.option("--assume-idle", "SET", assume_idle, "Treat these hosts as idle if their jobs cannot be checked");
}

void RunFlags::add_load_to(CommandLine& command) {
  command.flag("--even-if-busy", even_if_busy, "Also put load on hosts that are running jobs");
}

void RunFlags::add_listen_to(CommandLine& command) {
  command.option("--listen", "TIME", settings["listen"], "How long hosts may listen for LLDP (default 35s)");
}

void RunFlags::add_probe_port_to(CommandLine& command) {
  command.option("--probe-port", "N", probe_port, "UDP port that hosts receive probes on (default: any free one)");
}

void RunFlags::add_profile_to(CommandLine& command) {
  command.option("--profile", "NAME|FILE", profile, "Use this profile for every host instead of its own");
}

void RunFlags::add_access_and_output_to(CommandLine& command) {
  access.add_to(command, true);
  output.add_to(command);
}

void RunFlags::add_to(CommandLine& command, const std::string& playbook_help) {
  add_run_to(command);
  if (!playbook_help.empty()) command.option("--playbook", "NAME|FILE", playbook, playbook_help);
  add_profile_to(command);
  command.option("--container", "NAME", container, "Also check what this container or pod sees");
  add_probe_port_to(command);
  command.option("--sample", "TIME", settings["sample"], "Time between counter readings (default: the playbook's)");
  add_listen_to(command);
  add_test_to(command);
  add_load_to(command);
  command.option("--soak", "TIME", soak, "Run the soak for this long; without this flag, the soak needs --apply");
  command.option("--skip", "STAGES", skip, "Skip these stages, such as storage,soak");
  access.add_to(command, true);
  bmc.add_to(command);
  output.add_to(command);
}

void add_inventory_flag(CommandLine& command, std::string& path) {
  command.option("-i,--inventory", "FILE", path, "The inventory: cluster.yaml, or its directory");
}

void add_state_dir_flag(CommandLine& command, std::string& dir) {
  command.option("--state-dir", "DIR", dir, "The directory of the journal (default /var/lib/starctl)");
}

Result<FinishedRun> result_of(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  ProgressDisplay progress(flags.output);
  return run_requested(command, default_playbook, flags, progress);
}

Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags) {
  return print(result_of(command, default_playbook, flags), flags.output);
}

Result<Exit> print(Result<FinishedRun> run, const OutputFlags& output) {
  if (!run) return run.error();
  return output.json ? print(run->json(), exit_for(run->result.overall)) : print(run->result, output);
}

}  // namespace starctl
