#include "playbooks/stages/links/link_stages.h"

#include <algorithm>
#include <map>

#include "devices/switches/fabric_survey.h"
#include "probes/bit_errors.h"

namespace starctl {
namespace {

std::map<DeviceId, std::vector<std::string>> silent_host_ports(const Inventory& inventory, const FabricView& view,
                                                               const ClusterFacts& facts) {
  std::map<DeviceId, std::vector<std::string>> silent;
  for (std::size_t i = 0; i < inventory.port_count(); ++i) {
    const auto port = id_at<PortId>(i);
    const LinkPort* seen = view.at(port);
    const CableState state = view.cabling.states[index_of(cable_of(port))];
    const DeviceId host = inventory[port].device;
    if (seen == nullptr || !inventory[host].is_host() || inventory.plane_of(port).transport == Transport::infiniband)
      continue;
    const bool is_open = state == CableState::unverified || state == CableState::wrong;
    if (is_open && seen->state == LinkState::up && seen->neighbours.empty() && !facts[host].heard.contains(seen->name))
      silent[host].push_back(seen->name);
  }
  return silent;
}

bool listen_where_silent(PortReader& reader, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                         Look look, Millis patience) {
  return reader.listen(silent_host_ports(inventory, view_fabric(inventory, scope, facts, look), facts), patience);
}

}  // namespace

bool read_cabling(Fleet& fleet, const Inventory& inventory, const Scope& scope, const ClusterFacts& facts,
                  Millis patience) {
  PortReader reader(fleet, inventory, scope, facts);
  return reader.look_at(scope.devices(), Look::cabling) && reader.scan_subnets(Look::cabling) &&
         listen_where_silent(reader, inventory, scope, facts, Look::cabling, patience);
}

bool read_links(Fleet& fleet, const RunPlan& plan, const ClusterFacts& facts, const Stage& stage,
                const RunOptions& options) {
  if (plan.inventory.cables().empty()) return true;
  PortReader reader(fleet, plan.inventory, plan.scope, facts);
  const auto devices = plan.scope.devices();
  const bool only_tests = std::all_of(stage.checks.begin(), stage.checks.end(), [](const Check* check) {
    return check->spec.id == "link.state" || check->spec.costly == Costly::prbs;
  });
  if (!(only_tests ? reader.look_at(devices, Look::health) && reader.scan_subnets(Look::health)
                   : reader.sample(devices, Look::health, stage.sample)))
    return false;
  // Among other checks the test is only skipped without --apply; by itself it is planned, as a dry run.
  if (!stage.wants(Costly::prbs) || (!plan.manifest.apply && !only_tests)) return true;
  return listen_where_silent(reader, plan.inventory, plan.scope, facts, Look::health, stage.listen) &&
         test_bit_errors(fleet, plan.inventory, plan.scope, facts,
                         {stage.limits, stage.wave_size == 0 ? SIZE_MAX : stage.wave_size, plan.manifest.apply,
                          options.state_folder, options.assumed_idle});
}

}  // namespace starctl
