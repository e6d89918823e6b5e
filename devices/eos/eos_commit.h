#pragma once

#include "devices/eos/running_config.h"
#include "devices/switches/api_settings.h"
#include "devices/switches/confirmed_commit.h"

namespace starctl::configure {

// A setting's command and undo are configuration text, indented as in the running configuration.
class EosCopy : public ConfigurationCopy {
 public:
  explicit EosCopy(std::string_view running_config) : config_(parse_running_config(running_config)) {}

  bool holds(const std::string& command) const override;
  std::vector<std::string> dependents_of(const Setting& made) const override;
  std::vector<std::pair<IpAddress, std::string>> next_hops() const override;
  void undo(const Setting& made) override;

 private:
  EosSection config_;
};

// Each change is a configuration session of its own, so nobody else's pending session is committed with it.
const ConfirmedCommit& eos_commit();

}  // namespace starctl::configure
