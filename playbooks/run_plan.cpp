#include "playbooks/run_plan.h"

#include <sys/utsname.h>

#include <filesystem>

#include "checks/catalogue.h"
#include "core/os/files.h"
#include "evidence/traffic_class.h"
#include "inventory/loader.h"
#include "inventory/writer.h"

namespace starctl {

CapturePlan capture_plan_of(const RunPlan& plan, DeviceId host) {
  const Profile& profile = plan.profiles.at(plan.inventory[host].profile);
  CapturePlan capture{.counter_interval = {},
                      .counters = {"link_downed"},
                      .mounts = profile.system.mounts,
                      .container = plan.manifest.container,
                      .network_only = true,
                      .ports_only = true};
  const auto& hosts = plan.scope.hosts();
  const auto first_hosts = std::span(hosts).first(std::min(hosts.size(), kHostsAskedForDscp));
  capture.needs_traffic_class = !plan.inventory.ports_of(host).empty() && std::ranges::count(first_hosts, host) > 0;
  for (const Stage& stage : plan.playbook.stages) {
    for (const Check* check : stage.checks) capture.collector.insert(check->spec.collector);
    stage.type->plan_capture(stage.settings, capture);
    capture.ports_only = capture.ports_only && capture.network_only && !stage.traits().reads_links;
  }
  for (const auto* limits : {&profile.nic.fatal_counters, &profile.nic.degraded_counters}) {
    for (const CounterLimit& limit : *limits) capture.counters.insert(limit.counter);
  }
  for (const auto& site : plan.playbook.site_checks) {
    if (plan.playbook.runs(&site->check())) capture.site_commands.push_back(site->command());
  }
  return capture;
}

Result<RunPlan> make_run_plan(Manifest manifest, Inventory inventory, Playbook playbook, Profiles profiles) {
  if (const auto usable = check_usable(inventory); !usable) return usable.error();
  auto scope = Scope::of(inventory, manifest.selection);
  if (!scope) return scope.error();
  RunPlan plan{std::move(manifest), std::move(inventory), std::move(playbook), std::move(*scope), std::move(profiles)};
  if (const auto narrowed = narrow_scope(plan); !narrowed) return narrowed.error();
  return plan;
}

Outcome narrow_scope(RunPlan& plan) {
  for (const Stage& stage : plan.playbook.stages) {
    if (auto narrowed = stage.type->narrow_scope(stage.settings, plan); !narrowed) return narrowed;
  }
  return Done{};
}

ClusterFacts empty_facts(const RunPlan& plan) {
  ClusterFacts facts{std::vector<DeviceFacts>(plan.inventory.devices().size())};
  for (const Stage& stage : plan.playbook.stages) facts.stages[stage.name] = StageEnd::not_started;
  return facts;
}

Result<std::string> read_input_file(const std::string& path) { return read_file(path, kMaxInputFile); }

std::string cluster_file_at(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? (std::filesystem::path(path) / kClusterFile).string() : path;
}

Result<Inventory> load_inventory_file(const std::string& path) {
  return load_inventory(cluster_file_at(path), read_input_file);
}

Result<Profiles> load_profiles_of(const Inventory& inventory, const std::string& path) {
  return load_profiles(inventory, cluster_file_at(path), read_input_file);
}

Outcome add_waivers(const std::string& file, Playbook& playbook) {
  if (file.empty()) return Done{};
  const auto text = read_input_file(file);
  const auto waivers = text ? parse_waiver_file(file, *text, known_check_ids(playbook)) : text.error();
  if (!waivers) return waivers.error();
  playbook.waivers.insert(playbook.waivers.end(), waivers->begin(), waivers->end());
  return Done{};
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
