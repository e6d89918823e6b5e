#pragma once

#include "cli/access_flags.h"
#include "cli/bmc_flags.h"
#include "inventory/scope.h"
#include "remote/pool.h"

namespace starctl {

// What `validate` and `diagnose` share: both run a playbook, or judge a stored run again.
struct RunFlags {
  std::string inventory;
  std::string from;
  std::string playbook;
  Selection selection;
  std::string out;
  std::string state_folder;
  std::string probe_port;
  std::string profile;
  std::string waivers;
  std::string container;
  bool local = false;
  bool fail_only = false;  // main acts on it
  bool apply = false;
  AccessFlags access;
  BmcFlags bmc;
  OutputFlags output;

  void add_to(CommandLine& command, const std::string& playbook_help);
};

Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags);

// The mistakes in SSH's configuration and the agent's files, before anything is contacted.
Outcome check_pool(Pool& pool, bool local);

void add_inventory_flag(CommandLine& command, std::string& path);
Result<Inventory> required_inventory(const std::string& path);

}  // namespace starctl
