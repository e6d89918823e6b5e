#include <memory>

#include "cli/commands.h"
#include "cli/new_inventory.h"
#include "cli/progress_display.h"
#include "cli/run_flags.h"
#include "core/host_set.h"
#include "core/text.h"
#include "playbooks/inventory/discover.h"
#include "playbooks/inventory/new_plan.h"
#include "playbooks/run_plan.h"
#include "reports/json.h"

namespace starctl {
namespace {

struct DiscoverFlags : RunFlags {
  std::string follow;
  std::string listen = "35s";
  std::string depth = "3";
  DestinationFlags destination;
};

Result<Inventory> known_devices(const DiscoverFlags& flags) {
  if (flags.local) return inventory_of_this_machine();
  if (!flags.inventory.empty()) return load_inventory_file(flags.inventory);
  if (flags.selection.hosts.empty())
    return Error{"discover needs hosts to start from", "Give them with --hosts SET or -i FILE, or use --local."};
  const auto names = expand_host_set(flags.selection.hosts);
  if (!names) return Error{"--hosts: " + names.error().message};
  Inventory inventory;
  inventory.name = "cluster";
  for (const auto& name : *names) inventory.add_device({name});
  return inventory;
}

Result<DiscoveryOptions> discovery_options(const DiscoverFlags& flags) {
  const auto listen = parse_duration(flags.listen);
  if (!listen) return Error{"--listen: " + listen.error().message};
  const auto depth = parse_number<std::uint8_t>(flags.depth);
  if (!depth) return Error{fmt::format("--depth: '{}' is not a number of tiers", flags.depth)};
  const auto follow = flags.follow.empty() ? std::vector<std::string>() : expand_host_set(flags.follow);
  if (!follow) return Error{"--switches: " + follow.error().message};
  const auto node_names = load_node_names(flags.node_name_map, flags.inventory);
  if (!node_names) return node_names.error();
  return DiscoveryOptions{*listen, *depth, *follow, *node_names, flags.local, flags.local ? "" : flags.journal_dir()};
}

Result<Exit> discover_plan(const DiscoverFlags& flags) {
  const auto known = known_devices(flags);
  const auto start = known ? discovery_start(*known, flags.selection) : known.error();
  const auto options = start ? discovery_options(flags) : start.error();
  auto access = options ? flags.pool_options() : options.error();
  if (!access) return access.error();
  Pool pool(std::move(*access));
  if (const auto checked = check_pool(pool, flags.local); !checked) return checked.error();
  ProgressDisplay progress(flags.output);
  progress.start("discover");
  const auto found =
      discover(*known, *start, pool, *options, [&](const Activity& activity) { progress.tick(activity); });
  progress.clear();
  if (found) return deliver(found->inventory, {{}, found->notes, found->is_partial}, flags.destination, flags.output);
  print_error("starctl", found.error());
  return print(flags.output.json ? error_as_json(found.error()) : "", Exit::incomplete);
}

}  // namespace

void add_discover(CommandLine& parent) {
  CommandLine command = parent.command("discover", "Write the plan from the live fabric, using LLDP or a subnet scan",
                                       "starctl inventory discover --hosts 'gpu[01-16]' -o plan");
  const auto flags = std::make_shared<DiscoverFlags>();
  add_inventory_flag(command, flags->inventory);
  command.option("--hosts", "SET", flags->selection.hosts, "The hosts to start from");
  command.option("--racks", "SET", flags->selection.racks, "Only the inventory's hosts in these racks");
  command.flag("--local", flags->local, "Start from this machine");
  flags->destination.add_to(command);
  command.option("--switches", "SET", flags->follow,
                 "Log in only to these of the switches that LLDP names; * and ? may be used");
  command.option("--depth", "N", flags->depth, "Tiers of switches to log in to (default 3)");
  command.option("--listen", "TIME", flags->listen, "How long hosts without lldpd listen (default 35s)");
  command.option("--node-name-map", "FILE", flags->node_name_map, "InfiniBand nodes' names by GUID");
  add_state_dir_flag(command, flags->state_dir);
  flags->add_access_and_output_to(command);
  command.on_run([flags] { return discover_plan(*flags); });
}

}  // namespace starctl
