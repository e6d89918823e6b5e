#pragma once

#include "evidence/manifest.h"
#include "playbooks/playbook.h"

namespace starctl {

CapturePlan capture_plan_of(const RunPlan& plan, DeviceId host);

// Refuses a selection that the inventory lacks, and an inventory that fails its own checks.
Result<RunPlan> make_run_plan(Manifest manifest, Inventory inventory, Playbook playbook, Profiles profiles);

// Before the first record.
ClusterFacts no_facts_yet(const RunPlan& plan);

Result<std::string> read_input_file(const std::string& path);

// `path` is cluster.yaml or its folder.
Result<Inventory> load_inventory_file(const std::string& path);
Result<Profiles> load_profiles_of(const Inventory& inventory, const std::string& path);
std::string file_beside_inventory(const std::string& path, const std::string& name);

Inventory inventory_of_this_machine();

}  // namespace starctl
