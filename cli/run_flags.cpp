#include "cli/run_flags.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include "core/escape.h"
#include "core/host_set.h"
#include "isolate/journal/journal.h"
#include "probes/planning/traffic_plan_file.h"

namespace starctl {

Result<RunOptions> run_options_for(const RunFlags& flags) {
  const auto probe_port = parse_number<UdpPort>(flags.probe_port.empty() ? "0" : flags.probe_port);
  if (!probe_port) return Error{fmt::format("--probe-port: '{}' is not a UDP port", flags.probe_port)};
  const auto node_names = load_node_names(flags.node_name_map, flags.inventory);
  if (!node_names) return node_names.error();
  const auto idle = flags.assume_idle.empty() ? std::vector<std::string>() : expand_host_set(flags.assume_idle);
  if (!idle) return Error{"--assume-idle: " + idle.error().message};
  const auto bmc = flags.bmc.access();
  if (!bmc) return bmc.error();
  return RunOptions{*probe_port, *bmc, "", {idle->begin(), idle->end()}, *node_names, flags.even_if_busy};
}

Manifest manifest_for(const std::string& command, const RunFlags& flags) {
  const std::string access =
      (flags.inventory.empty() ? "" : "-i " + shell_quote(flags.inventory)) + flags.access.to_repeat();
  std::string repeated = access + flags.more_to_repeat;
  const Selection& selection = flags.selection;
  for (const auto& [flag, value] : {std::pair("--hosts", selection.hosts),
                                    {"--racks", selection.racks},
                                    {"--plane", selection.plane},
                                    {"--probe-port", flags.probe_port},
                                    {"--profile", flags.profile},
                                    {"--waivers", flags.waivers},
                                    {"--container", flags.container}}) {
    if (!value.empty()) repeated += fmt::format(" {} {}", flag, shell_quote(value));
  }
  Manifest manifest{.starctl_version = STARCTL_VERSION,
                    .command = command,
                    .purpose = flags.purpose,
                    .started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                    .local = flags.local,
                    .selection = selection,
                    .access_flags = flags.local ? "" : std::string(trim(repeated)),
                    .container = flags.container,
                    .apply = flags.apply};
  if (!flags.inventory.empty())
    manifest.change_flags =
        access + (flags.state_folder.empty() ? "" : " --state-dir " + shell_quote(flags.state_folder));
  return manifest;
}

std::string RunFlags::journal_folder() const { return state_folder.empty() ? shared_state_folder() : state_folder; }

Result<TrafficPlan> load_traffic_plan(const std::string& file, const Inventory& inventory) {
  const auto bytes = read_input_file(file);
  return bytes ? read_traffic_plan(file, *bytes, inventory) : bytes.error();
}

void RunFlags::add_selection_to(CommandLine& command) {
  add_inventory_flag(command, inventory);
  command.option("--hosts", "SET", selection.hosts, "Only these hosts, such as gpu[001-064,070]");
  command.option("--racks", "SET", selection.racks, "Only the hosts in these racks");
  command.option("--plane", "NAME", selection.plane, "Only this plane's ports and cables");
}

void RunFlags::add_run_to(CommandLine& command) {
  add_selection_to(command);
  command.option("--waivers", "FILE", waivers, "Findings to excuse, each with a reason and an expiry date");
  command.option("--node-name-map", "FILE", node_name_map,
                 "InfiniBand nodes' names by GUID (default: node-name-map beside the inventory)");
  command.option("--from", "RUN", from, "Judge a stored run again; contacts nothing");
  command.option("--out", "DIR", out,
                 "The run folder (default: a new one under ~/.local/state/starctl, or under --state-dir)");
  add_state_folder_flag(command, state_folder);
}

void RunFlags::add_test_to(CommandLine& command) {
  command.flag("--apply", apply, "Allow changes, such as taking links down for the PRBS test");
  command.option("--ber", "RATE", settings["test_ber"], "Test long enough to show a rate below this (default 1e-12)");
  command.option("--confidence", "PERCENT", settings["confidence"], "Of that bound (default 95%)");
  command.option("--wave-size", "N", settings["wave_size"], "At most so many cables down at once");
  command.option("--assume-idle", "SET", assume_idle, "Hosts that cannot show that they run no job");
}

void RunFlags::add_load_to(CommandLine& command) {
  command.flag("--even-if-busy", even_if_busy, "Load hosts that are running jobs");
}

void RunFlags::add_listen_to(CommandLine& command) {
  command.option("--listen", "TIME", settings["listen"], "How long hosts may listen for LLDP (default 35s)");
}

void RunFlags::add_probe_port_to(CommandLine& command) {
  command.option("--probe-port", "N", probe_port, "UDP port that hosts receive probes on (default: any free one)");
}

void RunFlags::add_to(CommandLine& command, const std::string& playbook_help) {
  add_run_to(command);
  if (!playbook_help.empty()) command.option("--playbook", "NAME|FILE", playbook, playbook_help);
  command.option("--profile", "NAME|FILE", profile, "Hold every host to this, in place of its own");
  command.option("--container", "NAME", container, "Also check what this container or pod sees");
  add_probe_port_to(command);
  command.option("--sample", "TIME", settings["sample"],
                 "Between two readings of counters, in place of the playbook's");
  add_listen_to(command);
  add_test_to(command);
  add_load_to(command);
  command.option("--soak", "TIME", soak, "Run the soak for this long; without this it needs --apply");
  command.option("--skip", "STAGES", skip, "Leave these stages out, such as storage,soak");
  access.add_to(command, true);
  bmc.add_to(command);
  output.add_to(command);
}

std::string node_name_map_of(const std::string& flag, const std::string& inventory) {
  return flag.empty() && !inventory.empty() ? file_beside_inventory(inventory, "node-name-map") : flag;
}

Result<NodeNames> load_node_names(const std::string& flag, const std::string& inventory) {
  const std::string file = node_name_map_of(flag, inventory);
  if (flag.empty() && access(file.c_str(), F_OK) != 0) return NodeNames();
  const auto bytes = read_input_file(file);
  return bytes ? parse_node_names(file, *bytes) : bytes.error();
}

Outcome check_pool(Pool& pool, bool local) {
  const Outcome checked = local ? Done{} : pool.check_ssh_configuration();
  return checked ? pool.check_agent_files() : checked;
}

void add_inventory_flag(CommandLine& command, std::string& path) {
  command.option("-i,--inventory", "FILE", path, "The cluster's plan: cluster.yaml, or its folder");
}

void add_state_folder_flag(CommandLine& command, std::string& folder) {
  command.option("--state-dir", "DIR", folder, "Holds the journal (default /var/lib/starctl)");
}

Result<Inventory> required_inventory(const std::string& path) {
  if (path.empty()) return Error{"an inventory is needed", "Give one with -i FILE."};
  return load_inventory_file(path);
}

}  // namespace starctl
