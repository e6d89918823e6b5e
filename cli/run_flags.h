#pragma once

#include <map>

#include "cli/access_flags.h"
#include "cli/bmc_flags.h"
#include "devices/transport/pool.h"
#include "evidence/job_records.h"
#include "evidence/manifest.h"
#include "inventory/cabling/survey.h"
#include "inventory/scope.h"
#include "playbooks/runner.h"

namespace starctl {

constexpr Millis kPatienceForAnotherOperator = std::chrono::minutes(3);

// What the commands that run a playbook, or judge a stored run again, share.
struct RunFlags {
  RunPurpose purpose;  // set by the command
  std::string inventory;
  std::string from;
  std::string rerun;
  std::string playbook;
  Selection selection;
  std::string out;
  std::string state_folder;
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
  std::map<std::string, std::string> settings;  // for every stage, by their keys in a playbook
  bool local = false;
  bool fail_only = false;  // main acts on it
  bool apply = false;
  bool even_if_busy = false;
  bool both_ways = false;
  JobEvidence job;
  bool only_the_jobs_hosts = false;
  std::string more_to_repeat;
  AccessFlags access;
  BmcFlags bmc;
  OutputFlags output;

  std::string journal_folder() const;

  void add_to(CommandLine& command, const std::string& playbook_help);
  // Parts of the above, for a command that takes only some.
  void add_selection_to(CommandLine& command);
  void add_run_to(CommandLine& command);
  void add_test_to(CommandLine& command);
  void add_listen_to(CommandLine& command);
  void add_load_to(CommandLine& command);
  void add_probe_port_to(CommandLine& command);
};

Manifest manifest_for(const std::string& command, const RunFlags& flags);

// Without a journal or a job.
Result<RunOptions> run_options_for(const RunFlags& flags);

// The flag's file, or else `node-name-map` beside the inventory, which need not exist.
std::string node_name_map_of(const std::string& flag, const std::string& inventory);
Result<NodeNames> load_node_names(const std::string& flag, const std::string& inventory);

Result<TrafficPlan> load_traffic_plan(const std::string& file, const Inventory& inventory);

// The mistakes in SSH's configuration and the agent's files, before anything is contacted.
Outcome check_pool(Pool& pool, bool local);

void add_inventory_flag(CommandLine& command, std::string& path);
void add_state_folder_flag(CommandLine& command, std::string& folder);
Result<Inventory> required_inventory(const std::string& path);

}  // namespace starctl
