#include "playbooks/run_plan.h"

#include <sys/utsname.h>

#include <filesystem>

#include "checks/catalogue.h"
#include "core/os/files.h"
#include "evidence/traffic_class.h"
#include "inventory/loader.h"
#include "inventory/writer.h"
#include "probes/ping.h"

namespace starctl {

namespace {

std::string cluster_file_at(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? (std::filesystem::path(path) / kClusterFile).string() : path;
}

}  // namespace

CapturePlan RunPlan::capture_plan_of(DeviceId host) const {
  const Profile& profile = profiles.at(inventory[host].profile);
  CapturePlan plan{.counter_interval = {},
                   .counters = {"link_downed"},
                   .mounts = profile.system.mounts,
                   .container = manifest.container,
                   .network_only = true,
                   .ports_only = true};
  const auto first_hosts = std::span(scope.hosts()).first(std::min(scope.hosts().size(), kHostsThatTellTheDscp));
  plan.tells_traffic_class =
      !inventory.ports_of(host).empty() && std::count(first_hosts.begin(), first_hosts.end(), host) > 0;
  for (const Stage& stage : playbook.stages) {
    for (const Check* check : stage.checks) plan.costly.insert(check->spec.costly);
    const bool needs_gpus = stage.kind == StageKind::collectives && stage.load.has(Engine::nccl);
    if (stage.kind == StageKind::checks || stage.kind >= StageKind::storage || needs_gpus) plan.network_only = false;
    plan.ports_only = plan.ports_only && plan.network_only && !stage.reads_links();
    if (stage.kind == StageKind::checks) plan.counter_interval = std::max(plan.counter_interval, stage.sample);
  }
  for (const auto* limits : {&profile.nic.fatal_counters, &profile.nic.degraded_counters}) {
    for (const CounterLimit& limit : *limits) plan.counters.insert(limit.counter);
  }
  for (const auto& site : playbook.site_checks) {
    if (playbook.runs(&site->check())) plan.site_commands.push_back(site->command());
  }
  return plan;
}

Result<RunPlan> make_run_plan(Manifest manifest, Inventory inventory, Playbook playbook, Profiles profiles) {
  if (const auto usable = check_usable(inventory); !usable) return usable.error();
  auto scope = Scope::of(inventory, manifest.selection);
  if (!scope) return scope.error();
  for (const Stage& stage : playbook.stages) {
    if (stage.kind != StageKind::ping) continue;
    if (stage.ping.is_of_all_pairs() && scope->hosts().size() > kMostHostsOfAPathTable)
      return Error{fmt::format("a table of all pairs is for at most {} hosts", kMostHostsOfAPathTable),
                   "Name a job's hosts with --hosts."};
    if (stage.ping.is_of_all_pairs() && scope->hosts().size() < 2) return Error{"a table of paths needs two hosts"};
    if (stage.ping.is_of_all_pairs()) continue;
    const auto ends = find_ping_ends(inventory, *scope, stage.ping);
    if (!ends) return ends.error();
    const std::string& from = inventory.owner(ends->first).name;
    const std::string& to = inventory.owner(ends->second).name;
    // No other host is contacted, where a host set can name these two.
    const Selection two{fmt::format("{},{}", from, to), "", manifest.selection.plane};
    if (auto narrowed = Scope::of(inventory, two); narrowed && playbook.stages.size() == 2) scope = std::move(narrowed);
  }
  return RunPlan{std::move(manifest), std::move(inventory), std::move(playbook), std::move(*scope),
                 std::move(profiles)};
}

ClusterFacts no_facts_yet(const RunPlan& plan) {
  ClusterFacts facts{std::vector<DeviceFacts>(plan.inventory.devices().size())};
  for (const Stage& stage : plan.playbook.stages) facts.stages[stage.name] = StageEnd::not_started;
  return facts;
}

Result<std::string> read_input_file(const std::string& path) { return read_file(path, kMaxInputFile); }

Result<Inventory> load_inventory_file(const std::string& path) {
  return load_inventory(cluster_file_at(path), read_input_file);
}

Result<Profiles> load_profiles_of(const Inventory& inventory, const std::string& path) {
  return load_profiles(inventory, cluster_file_at(path), read_input_file);
}

Inventory inventory_of_this_machine() {
  utsname machine{};
  uname(&machine);
  Inventory inventory;
  inventory.name = machine.nodename[0] == '\0' ? "localhost" : machine.nodename;
  inventory.add_device({inventory.name});
  return inventory;
}

std::string file_beside_inventory(const std::string& path, const std::string& name) {
  return std::filesystem::path(cluster_file_at(path)).replace_filename(name);
}

}  // namespace starctl
