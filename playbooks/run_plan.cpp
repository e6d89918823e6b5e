#include "playbooks/run_plan.h"

#include <sys/utsname.h>

#include <filesystem>

#include "checks/catalogue.h"
#include "core/files.h"
#include "inventory/loader.h"
#include "inventory/writer.h"

namespace starctl {

Result<RunPlan> make_run_plan(Manifest manifest, Inventory inventory, Playbook playbook) {
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> failures;
  for (const Finding& finding : lint(inventory)) {
    if (finding.status == Status::fail && failures.size() < kMostShown) failures.push_back(finding.observed);
  }
  if (!failures.empty()) return Error{join(failures, "\n"), "`starctl inventory check` lists every such mistake."};
  auto scope = Scope::of(inventory, manifest.selection);
  if (!scope) return scope.error();
  return RunPlan{std::move(manifest), std::move(inventory), std::move(playbook), std::move(*scope)};
}

ClusterFacts no_facts_yet(const RunPlan& plan) {
  ClusterFacts facts{std::vector<DeviceFacts>(plan.inventory.devices().size())};
  for (const Stage& stage : plan.playbook.stages) facts.stages[stage.name] = StageEnd::not_started;
  return facts;
}

Result<Inventory> load_inventory_file(const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  return load_inventory(is_folder ? (std::filesystem::path(path) / kClusterFile).string() : path,
                        [](const std::string& file) { return read_file(file, kMaxInputFile); });
}

Inventory inventory_of_this_machine() {
  utsname machine{};
  uname(&machine);
  Inventory inventory;
  inventory.name = machine.nodename[0] == '\0' ? "localhost" : machine.nodename;
  inventory.add_device({inventory.name});
  return inventory;
}

}  // namespace starctl
