#include "checks/catalogue.h"

#include <map>
#include <set>
#include <unordered_set>

#include "checks/declarations.h"

namespace starctl {
namespace {

// Eight GPUs that pass alike become one finding of their host, which keeps a large run's result small.
void merge_like_passes(std::vector<Finding>& findings, std::size_t first) {
  std::set<std::string> troubled;
  for (std::size_t i = first; i < findings.size(); ++i) {
    if (findings[i].status >= Status::warn) troubled.insert(findings[i].device);
  }
  std::map<std::tuple<std::string, Status, std::string>, std::size_t> places;
  std::size_t kept = first;
  for (std::size_t i = first; i < findings.size(); ++i) {
    Finding& finding = findings[i];
    if (finding.peer_device.empty() && !troubled.contains(finding.device)) {
      const auto [place, is_new] = places.try_emplace({finding.device, finding.status, finding.observed}, kept);
      if (!is_new) {
        findings[place->second].component.clear();
        continue;
      }
    }
    if (kept != i) findings[kept] = std::move(finding);
    ++kept;
  }
  findings.resize(kept);
}

std::vector<Finding> judge_plan(const Inventory& inventory, bool only_blocking) {
  const auto everything = Scope::of(inventory, {});
  const ClusterFacts nothing;
  std::vector<Finding> findings;
  for (const Check& check : all_checks()) {
    if (check.spec.needs == Needs::plan && (!only_blocking || check.spec.weight == Weight::blocking))
      run_check(check, {inventory, *everything, nothing}, findings);
  }
  return findings;
}

}  // namespace

const std::vector<Check>& all_checks() {
  using namespace checks;
  static const std::vector<Check> all = {
      plan_ports(),
      plan_addresses(),
      plan_cabled(),
      plan_rails(),
      plan_planes(),
      plan_uplinks(),
      plan_speeds(),
      plan_bonds(),
      host_reachable(),
      switch_reachable(),
      host_profile(),
      numa_nodes(),
      numa_memory(),
      memory_dimms(),
      memory_errors(),
      numa_gpu_nic(),
      numa_interrupts(),
      numa_balancing(),
      cpu_governor(),
      cpu_machine_checks(),
      pcie_devices(),
      pcie_link(),
      pcie_acs(),
      pcie_iommu(),
      pcie_max_read_request(),
      pcie_max_payload(),
      pcie_aer(),
      pcie_replays(),
      gpu_responds(),
      gpu_count(),
      gpu_model(),
      gpu_driver(),
      gpu_vbios(),
      gpu_ecc_mode(),
      gpu_ecc_errors(),
      gpu_row_remap(),
      gpu_reset(),
      gpu_throttling(),
      gpu_power_brake(),
      gpu_power_limit(),
      gpu_temperature(),
      gpu_persistence(),
      gpu_mig(),
      gpu_xid(),
      gpu_processes(),
      gpu_direct(),
      gpu_peermem(),
      gpu_peer_access(),
      gpu_dcgm(),
      nvlink_state(),
      nvlink_speed(),
      nvlink_errors(),
      nvlink_topology(),
      nvswitch_count(),
      nvswitch_manager(),
      nvswitch_manager_version(),
      nvswitch_fabric(),
      nvswitch_sxid(),
      nvswitch_log(),
      rdma_devices(),
      rdma_state(),
      rdma_rate(),
      rdma_mtu(),
      nic_firmware(),
      nic_names(),
      nic_link(),
      roce_gid(),
      roce_trust(),
      roce_pfc(),
      roce_ecn(),
      roce_dcqcn(),
      nic_errors(),
      nic_flaps(),
      nic_optics(),
      net_rail_routes(),
      net_rp_filter(),
      net_arp(),
      net_bond(),
      container_rdma_namespaces(),
      container_sriov(),
      container_devices(),
      container_gids(),
      container_memlock(),
      kernel_version(),
      kernel_log(),
      kernel_device_resets(),
      kernel_hung_tasks(),
      kernel_oom_kills(),
      limits_memlock(),
      limits_files(),
      system_clock(),
      disk_space(),
      disk_mounts(),
      bmc_health(),
      bmc_fans(),
      bmc_power(),
      bmc_temperatures(),
      bmc_events(),
      bmc_bios(),
      port_state(),
      port_speed(),
      port_mtu(),
      cabling_plan(),
      cabling_unexpected(),
      link_state(),
      link_speed(),
      link_fec(),
      link_mtu(),
      link_errors(),
      link_discards(),
      link_flaps(),
      link_ber(),
      link_optics(),
      link_loss(),
      link_prbs(),
      qos_dscp(),
      qos_pfc(),
      qos_ecn(),
      qos_watchdog(),
      pfc_storm(),
      pfc_deadlock(),
      bgp_sessions(),
      ecmp_seeds(),
      subnet_manager(),
      fabric_coverage(),
      fabric_path(),
      fabric_loss(),
      fabric_delay(),
      fabric_background(),
      fabric_routes(),
      fabric_congestion(),
      fabric_order(),
      fabric_rails(),
      fabric_transport(),
      ping_delivery(),
      load_idle(),
      rdma_transfer(),
      rdma_loopback(),
      rdma_bandwidth(),
      rdma_latency(),
      rdma_trunks(),
      rdma_incast(),
      collective_results(),
      collective_delays(),
      collective_arrival(),
      nccl_host(),
      nccl_network(),
      storage_throughput(),
      soak_traffic(),
      soak_pace(),
      soak_counters(),
      soak_gpus(),
      soak_command(),
      perftest_result(),
      nccl_tests_result(),
      run_complete(),
      input_complete(),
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
    silence.message = fmt::format("the check failed: {}", failure.what());
    for (const DeviceId device : cluster.scope.devices()) findings.on(device).error(silence);
    return;
  }
  if (check.spec.needs != Needs::capture || cluster.context.pasted) return;
  merge_like_passes(into, first);
  std::unordered_set<std::string> judged;
  for (std::size_t i = first; i < into.size(); ++i) judged.insert(into[i].device);
  for (const DeviceId host : cluster.hosts) {
    if (!judged.contains(cluster.inventory[host].name)) findings.on(host).error(silence);
  }
}

std::vector<Finding> lint(const Inventory& inventory) { return judge_plan(inventory, false); }

Outcome check_usable(const Inventory& inventory) {
  constexpr std::size_t kMostShown = 10;
  std::vector<std::string> failures;
  for (const Finding& finding : judge_plan(inventory, true)) {
    if (finding.status == Status::fail && failures.size() < kMostShown) failures.push_back(finding.observed);
  }
  if (failures.empty()) return Done{};
  return Error{join(failures, "\n"), "`starctl inventory check` lists every such mistake."};
}

}  // namespace starctl
