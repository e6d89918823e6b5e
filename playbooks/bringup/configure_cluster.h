#pragma once

#include "configure/configurer.h"
#include "playbooks/runner.h"
#include "playbooks/session.h"

namespace starctl {

enum class ConfigureVerb : std::uint8_t { plan, apply, rollback };

struct ConfigureRequest {
  ConfigureVerb verb = ConfigureVerb::plan;
  std::vector<DeviceId> devices{};
  std::optional<PlaneId> only_plane{};
  bool apply = false;  // without it, the guards are checked and nothing is changed
  bool enables_ports = false;
  configure::RolloutOptions rollout{};
  std::set<std::string> assumed_idle{};
  std::string journal_directory{};
  std::string output_directory{};  // if set, each device's planned state is written there as files
};

// The selected devices that have a login. Without `with_their_switches`, only the named devices are selected.
Result<std::vector<DeviceId>> devices_to_configure(const Inventory& inventory, const Selection& selection,
                                                   bool with_their_switches);

// A run plan that reads what `configure` needs. It includes the tuning checks if any host names a profile.
Result<RunPlan> settings_plan(Manifest manifest, Inventory inventory, Profiles profiles);

Result<ConfigureReport> configure_cluster(const ConfigureRequest& request, Session& session, Progress& progress);

// Acceptance expects a RoCE plane to be lossless unless the plan says otherwise. So a bring-up must make it so.
void state_default_qos(Inventory& inventory);

}  // namespace starctl
