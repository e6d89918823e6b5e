#pragma once

#include "cli/access_flags.h"
#include "inventory/scope.h"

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
  bool local = false;
  bool apply = false;
  AccessFlags access;
  OutputFlags output;

  void add_to(CommandLine& command, const std::string& playbook_help);
};

Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags);

void add_inventory_flag(CommandLine& command, std::string& path);
Result<Inventory> required_inventory(const std::string& path);

}  // namespace starctl
