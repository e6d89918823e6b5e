#pragma once

#include "devices/cumulus/nvue_tree.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

// A Cumulus switch's plan and configuration, in the words of its release. Cumulus Linux 5.15 split `ip` into `ipv4`
// and `ipv6`, renamed `enable: on` to `state: enabled`, and every other `on` and `off` likewise.
struct NvueSwitch {
  const Snapshot& snapshot;
  const NvueTree& tree;
  bool has_newer_words = false;

  const char* on() const { return has_newer_words ? "enabled" : "on"; }
  const char* enable() const { return has_newer_words ? "state" : "enable"; }
  bool is_on(NvuePath feature) const;
  NvuePath addresses_of(const std::string& interface, Family family) const;
};

void add_nvue_bgp(const NvueSwitch& own, std::vector<Setting>& settings);

constexpr const char* kInterfacesFile = "/etc/network/interfaces";
constexpr const char* kFrrFile = "/etc/frr/frr.conf";

// Why an apply would destroy configuration that exists only in the switch's files, or "".
std::string file_management_obstacle(const NvueSwitch& own);
// The shell steps that `has_factory_files` needs.
std::string network_file_steps();
// Whether /etc/network/interfaces and frr.conf were read, and have nothing that NVUE would lose by replacing them.
bool has_factory_files(const NvueSwitch& own);

const SwitchConfiguration& cumulus_configuration();

}  // namespace starctl::configure
