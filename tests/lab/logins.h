#pragma once

#include "tests/lab/shell.h"

// Accounts, keys and sshd. All four users take the lab's key: root, `sudoer` (sudo without a password), `admin`
// (sudo with the lab's password, which also logs in) and `operator` (no sudo).
namespace starctl::lab {

// Without these capabilities no login can undo the read-only mounts, or load a module into the machine.
constexpr const char* kWithoutPowers = "setpriv --bounding-set -sys_admin,-sys_ptrace,-sys_module,-mknod";

// Makes the /etc that every node starts from, and the lab's key and password.
Outcome prepare_accounts();

// Prints the node's public host key.
Script sshd_script(const Inventory& inventory, DeviceId node);

// The controller's ssh_config and known_hosts; `host_keys` is in the order of nodes_of().
Outcome write_client_files(const Inventory& inventory, const std::vector<std::string>& host_keys);

}  // namespace starctl::lab
