#pragma once

#include "devices/eos/running_config.h"
#include "devices/switches/api_settings.h"
#include "devices/switches/switch_configuration.h"

namespace starctl::configure {

// An EOS switch's plan and running configuration.
struct EosSwitch {
  const Snapshot& snapshot;
  const EosSection& config;

  const EosSection& interface(const ManagedPort& port) const { return config["interface " + port.now.name]; }
};

// Gives the setting its command and its undo, both inside `mode` unless that is empty.
Setting eos_setting(Setting setting, const std::string& mode, const std::vector<EosSection>& command,
                    const std::vector<EosSection>& undo);
// The same, for a statement of which the mode has at most one. `keyword` is how all its forms start.
Setting eos_statement(Setting setting, const EosSection& config, const std::string& mode, const std::string& keyword,
                      const std::string& statement);

void add_eos_queues(const EosSwitch& own, const std::vector<ManagedPort>& ports, std::vector<Setting>& settings);
void add_eos_forwarding(const EosSwitch& own, const std::vector<ManagedPort>& ports, std::vector<Setting>& settings);
void add_eos_routing(const EosSwitch& own, std::vector<Setting>& settings);

const SwitchConfiguration& eos_configuration();

}  // namespace starctl::configure
