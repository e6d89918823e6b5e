#include "configure/host_network.h"

#include "configure/host_settings.h"

namespace starctl::embedded {
std::string_view network_managers_script();
}

namespace starctl::configure {

std::string host_network_steps(const Snapshot& snapshot) { return rail_steps() + network_manager_steps(snapshot); }

void add_host_network(const Snapshot& snapshot, DevicePlan& plan) {
  add_bonds(snapshot, plan.settings);
  const std::vector<RailRoutes> rails = add_rails(snapshot, plan);
  auto keepers = add_saved_settings(snapshot, rails, plan);
  for (const RailRoutes& rail : rails) add_standby_routes(snapshot, rail, keepers[rail.port], plan);
}

PresentValueReader with_host_values(PresentValueReader on_linux) {
  return [on_linux = std::move(on_linux)](const RollbackState& state, const Setting& made) {
    if (is_saved_config(made)) return present_saved_config(state, made);
    // Its undo removes only routes with a metric of their own, on which nothing depends.
    if (port_in(made, kStandbyRoutes)) return std::optional(PresentValue{made.to});
    return on_linux(state, made);
  };
}

std::string_view network_manager_functions() { return embedded::network_managers_script(); }

bool is_saved_config(const Setting& setting) { return port_in(setting, kSavedConfig).has_value(); }

}  // namespace starctl::configure
