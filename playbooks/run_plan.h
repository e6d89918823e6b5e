#pragma once

#include "evidence/manifest.h"
#include "playbooks/playbook.h"

namespace starctl {

// Returns what must be read from this host for the playbook's checks.
CapturePlan capture_plan_of(const RunPlan& plan, DeviceId host);

// Fails if the inventory is invalid, or if the selection names something that is not in it.
Result<RunPlan> make_run_plan(Manifest manifest, Inventory inventory, Playbook playbook, Profiles profiles);
// Lets each stage take the devices that it does not need out of the plan's scope.
Outcome narrow_scope(RunPlan& plan);

ClusterFacts empty_facts(const RunPlan& plan);

Result<std::string> read_input_file(const std::string& path);

// `path` is cluster.yaml or its directory.
Result<Inventory> load_inventory_file(const std::string& path);
std::string cluster_file_at(const std::string& path);  // the path itself, or cluster.yaml if it is a directory
Result<Profiles> load_profiles_of(const Inventory& inventory, const std::string& path);
std::string file_beside_inventory(const std::string& path, const std::string& name);

// Adds the waivers in the file that --waivers names. An empty name adds none.
Outcome add_waivers(const std::string& file, Playbook& playbook);

Inventory inventory_of_this_machine();

}  // namespace starctl
