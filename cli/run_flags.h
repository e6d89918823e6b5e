#pragma once

#include "cli/access_flags.h"
#include "cli/output.h"
#include "playbooks/running.h"

namespace starctl {

struct BmcFlags {
  std::string user;
  std::string proxy;
  PasswordFlags password{"bmc"};

  void add_to(CommandLine& command) {
    command.group("BMCs");
    command.option("--bmc-user", "NAME", user, "The BMC user for hosts that have no `bmc_user`");
    password.add_to(command, "of the BMCs");
    command.option("--bmc-proxy", "URL", proxy, "Proxy for the BMCs, such as socks5h://localhost:1080 from `ssh -D`");
  }

  Result<BmcAccess> access() const {
    auto secret = password.read();
    if (!secret) return secret.error();
    return BmcAccess{user, std::move(*secret), proxy};
  }
};

// The flags of the commands that run a playbook or evaluate a stored run.
struct RunFlags : RunRequest {
  AccessFlags access;
  BmcFlags bmc;
  OutputFlags output;

  Result<PoolOptions> pool_options() const override { return access.pool_options(); }
  Result<BmcAccess> bmc_access() const override { return bmc.access(); }
  std::string access_to_repeat() const override { return access.to_repeat(); }

  void add_to(CommandLine& command, const std::string& playbook_help);
  // add_to adds all the flags. Each of these adds one group, for a command that needs fewer.
  void add_selection_to(CommandLine& command, const char* plane_help = "Only this plane's ports and cables");
  void add_run_to(CommandLine& command);
  void add_test_to(CommandLine& command);
  void add_listen_to(CommandLine& command);
  void add_load_to(CommandLine& command);
  void add_probe_port_to(CommandLine& command);
  void add_profile_to(CommandLine& command);
  void add_access_and_output_to(CommandLine& command);
};

void add_inventory_flag(CommandLine& command, std::string& path);
void add_state_dir_flag(CommandLine& command, std::string& dir);

// Both call `run_requested` with a progress display. run_or_replay also prints the result.
Result<FinishedRun> result_of(const std::string& command, const std::string& default_playbook, const RunFlags& flags);
Result<Exit> run_or_replay(const std::string& command, const std::string& default_playbook, const RunFlags& flags);
Result<Exit> print(Result<FinishedRun> run, const OutputFlags& output);

}  // namespace starctl
