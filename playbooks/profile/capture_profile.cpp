#include "playbooks/profile/capture_profile.h"

#include "checks/profile_capture.h"
#include "playbooks/judge/judge.h"

namespace starctl {
namespace {

// The keys that make each tuning check strict.
const std::map<std::string_view, std::string_view> kKeyOfCheck = {
    {"cpu.governor", "cpu.governor"},
    {"numa.balancing", "cpu.numa_balancing"},
    {"numa.gpu_nic", "nic.gpu_distance"},
    {"pcie.link", "pcie.gpu_link"},
    {"pcie.iommu", "pcie.iommu"},
    {"pcie.max_read_request", "pcie.max_read_request"},
    {"pcie.max_payload", "pcie.min_payload"},
    {"gpu.ecc_mode", "gpu.ecc"},
    {"gpu.mig", "gpu.mig"},
    {"gpu.persistence", "gpu.persistence"},
    {"gpu.direct", "gpu.direct"},
    {"rdma.mtu", "nic.rdma_mtu"},
    {"roce.ecn", "nic.ecn"},
    {"net.rail_routes", "nic.rail_routing"},
    {"net.rp_filter", "nic.rail_routing"},
    {"net.arp", "nic.rail_routing"},
    {"limits.memlock", "system.unlimited_memlock"},
    {"limits.files", "system.open_files"},
};

}  // namespace

CapturedProfile profile_from_run(RunPlan plan, const ClusterFacts& facts, const std::string& name) {
  const DeviceId host = plan.scope.hosts().front();
  Profile& profile = plan.profiles[name] = capture_profile(facts[host], name);
  plan.inventory.set_profile(host, name);
  std::map<std::string, std::string> loosened;
  for (const Finding& finding : judge_run(plan, facts).findings) {
    const bool falls_short =
        finding.status == Status::fail || (finding.status == Status::error && finding.check == "roce.ecn");
    if (falls_short && kKeyOfCheck.contains(finding.check))
      loosened.emplace(kKeyOfCheck.at(finding.check), fmt::format("{} found {}", finding.check, finding.observed));
  }
  Profile::fields(
      [&](const char* section, const char* key, auto& member) {
        if (loosened.contains(fmt::format("{}.{}", section, key))) member = {};
      },
      profile);
  const Profile* base = suggest_profile(facts[host]);
  CapturedProfile captured{write_profile(profile, base != nullptr ? base : &default_limits()), {}};
  for (const auto& [key, why] : loosened) captured.left_open.push_back(fmt::format("{}: any, because {}", key, why));
  return captured;
}

}  // namespace starctl
