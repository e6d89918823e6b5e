#include "checks/catalogue.h"

#include <unordered_set>

#include "checks/declarations.h"

namespace starctl {

const std::vector<Check>& all_checks() {
  using namespace checks;
  static const std::vector<Check> all = {
      plan_ports(),        plan_addresses(), plan_cabled(),  host_reachable(),  switch_reachable(), host_profile(),
      numa_nodes(),        numa_memory(),    pcie_link(),    kernel_version(),  kernel_log(),       limits_memlock(),
      port_state(),        port_speed(),     port_mtu(),     fabric_coverage(), fabric_path(),      fabric_loss(),
      fabric_background(), fabric_rails(),   run_complete(),
  };
  return all;
}

const Check* find_check(std::string_view id) {
  for (const Check& check : all_checks()) {
    if (check.spec.id == id) return &check;
  }
  return nullptr;
}

std::vector<std::string> check_ids() {
  std::vector<std::string> ids;
  for (const Check& check : all_checks()) ids.emplace_back(check.spec.id);
  return ids;
}

void run_check(const Check& check, const Cluster& cluster, std::vector<Finding>& into) {
  const std::size_t first = into.size();
  Findings findings(check.spec, cluster.inventory, into);
  Error silence{"the check gave no result", "Report this to starctl's maintainers, with the run folder."};
  try {
    check.judge(cluster, findings);
  } catch (const std::exception& failure) {
    silence.message = concat("the check failed: ", failure.what());
    for (const DeviceId device : cluster.scope.devices()) findings.on(device).error(silence);
    return;
  }
  if (check.spec.needs != Needs::capture) return;
  std::unordered_set<std::string> judged;
  for (std::size_t i = first; i < into.size(); ++i) judged.insert(into[i].device);
  for (const DeviceId host : cluster.hosts) {
    if (!judged.contains(cluster.inventory[host].name)) findings.on(host).error(silence);
  }
}

std::vector<Finding> lint(const Inventory& inventory) {
  const auto everything = Scope::of(inventory, {});
  const ClusterFacts nothing;
  std::vector<Finding> findings;
  for (const Check& check : all_checks()) {
    if (check.spec.needs == Needs::plan) run_check(check, {inventory, *everything, nothing}, findings);
  }
  return findings;
}

}  // namespace starctl
