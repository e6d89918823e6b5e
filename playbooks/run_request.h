#pragma once

#include "devices/transport/pool.h"
#include "inventory/cabling/survey.h"
#include "playbooks/runner.h"

namespace starctl {

// How long to wait for another starctl process to release the journal.
constexpr Millis kJournalLockTimeout = std::chrono::minutes(3);

// What the user asked a command to do. Most members hold the text of the flag of that name, or are empty.
struct RunRequest {
  RunPurpose purpose;  // set by the command
  std::string inventory;
  std::string from;   // a stored run to evaluate again
  std::string rerun;  // a stored run whose failed parts are to be repeated
  std::string playbook;
  Selection selection;
  std::string out;
  std::string state_dir;
  std::string probe_port;
  std::string profile;
  std::string waivers;
  std::string container;
  std::string node_name_map;
  std::string assume_idle;
  std::string skip;
  std::string soak;
  std::string traffic_plan;
  std::vector<std::string> nccl_environment;
  std::map<std::string, std::string> settings;  // applied to every stage; the keys are those of a playbook
  bool local = false;
  bool apply = false;
  bool even_if_busy = false;
  JobEvidence job;
  bool only_the_jobs_hosts = false;
  std::string more_to_repeat;  // other flags that a suggested command must repeat

  virtual ~RunRequest() = default;
  // These two may prompt for a password, so call them only when a device is about to be contacted.
  virtual Result<PoolOptions> pool_options() const = 0;
  virtual Result<BmcAccess> bmc_access() const = 0;
  virtual std::string access_to_repeat() const = 0;  // the access flags, for a suggested command

  std::string journal_dir() const;
  std::string run_directory(const Manifest& manifest) const;
};

Manifest manifest_for(const std::string& command, const RunRequest& request);
Result<RunOptions> run_options_for(const RunRequest& request);  // sets neither the journal nor the job

// Loads the inventory's profiles. With --profile, it assigns that profile to every host.
Result<Profiles> profiles_for(const RunRequest& request, Inventory& inventory);
Result<RunPlan> plan_for(const std::string& command, const std::string& default_playbook, const RunRequest& request);
// Plans --rerun-failed. It uses the stored playbook, and the stored inventory unless another is given.
Result<RunPlan> rerun_plan(const RunRequest& request);
Outcome check_same_cluster(const std::string& run, const Inventory& stored, const Inventory& given);

// Returns the flag's file, or else `node-name-map` next to the inventory, which need not exist.
std::string node_name_map_of(const std::string& flag, const std::string& inventory);
Result<NodeNames> load_node_names(const std::string& flag, const std::string& inventory);
Result<TrafficPlan> load_traffic_plan(const std::string& file, const Inventory& inventory);
Result<Inventory> required_inventory(const std::string& path);

// Finds mistakes in the SSH configuration and the agent's files before any device is contacted.
Outcome check_pool(Pool& pool, bool local);

}  // namespace starctl
